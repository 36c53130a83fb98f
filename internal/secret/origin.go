package secret

import "iter"

// Source names a secret value.
type Source struct {
	File string
	// Key is the value's path in the file.
	Key string
	// IsPatch is true if the file is a kustomize patch.
	IsPatch bool
}

// String returns the key and the file, as a message names them.
func (s Source) String() string { return s.Key + " in " + s.File }

// value is a secret, or one scalar of a secret that is a whole document.
type value struct {
	Source
	text string
	// decrypted is the text that the file holds under the key.
	decrypted string
}

// origin says where a text comes from: a value, or the texts that it was computed from.
// With neither, the text has nothing to do with a secret.
type origin struct {
	value *value
	from  []*origin
	// isHash is true for the result of a hash function.
	isHash bool
}

func joinOrigins(origins []*origin) *origin {
	if len(origins) == 1 {
		return origins[0]
	}
	return &origin{from: origins}
}

// values yields each value behind an origin, the most direct ones first.
func (o *origin) values() iter.Seq[*value] {
	return func(yield func(*value) bool) {
		seen := map[*origin]bool{o: true}
		for queue := []*origin{o}; len(queue) > 0; queue = queue[1:] {
			if queue[0].value != nil && !yield(queue[0].value) {
				return
			}
			for _, next := range queue[0].from {
				if !seen[next] {
					seen[next] = true
					queue = append(queue, next)
				}
			}
		}
	}
}

// nearestHashes yields the hashes that a text was cut or encoded from, and not those that went into them.
func (o *origin) nearestHashes() iter.Seq[*origin] {
	return func(yield func(*origin) bool) {
		seen := map[*origin]bool{o: true}
		for queue := []*origin{o}; len(queue) > 0; queue = queue[1:] {
			if queue[0].isHash {
				if !yield(queue[0]) {
					return
				}
				continue
			}
			for _, next := range queue[0].from {
				if !seen[next] {
					seen[next] = true
					queue = append(queue, next)
				}
			}
		}
	}
}
