package verify

import (
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// pair is one object on the two sides. One side may be nil.
type pair struct{ before, after *manifest.Object }

// matcher gives the keys under which objects of the two sides are the same.
type matcher struct {
	keys func(object manifest.Object, isAfter bool) []manifest.ID
	// inOrder pairs objects even where several share a key.
	inOrder bool
}

// match pairs the objects by identity, and then the rest by each matcher. The
// result has the order of after, with the removed objects last.
func match(before, after manifest.Set, matchers []matcher) []pair {
	pairs := make([]pair, len(after))
	for i := range after {
		pairs[i].after = &after[i]
	}
	taken := make([]bool, len(before))
	byIdentity := matcher{keys: func(object manifest.Object, _ bool) []manifest.ID { return []manifest.ID{object.ID} }, inOrder: true}
	for _, m := range append([]matcher{{keys: withOwner, inOrder: true}, byIdentity}, matchers...) {
		free := map[manifest.ID][]int{}
		for i, object := range before {
			if !taken[i] {
				for _, key := range m.keys(object, false) {
					free[key] = append(free[key], i)
				}
			}
		}
		for i := range pairs {
			if pairs[i].before == nil && len(free) > 0 {
				if j, ok := m.pick(after[i], free, taken); ok {
					pairs[i].before, taken[j] = &before[j], true
				}
			}
		}
	}
	for i := range before {
		if !taken[i] {
			pairs = append(pairs, pair{before: &before[i]})
		}
	}
	return pairs
}

func (m matcher) pick(object manifest.Object, free map[manifest.ID][]int, taken []bool) (int, bool) {
	for _, key := range m.keys(object, true) {
		free[key] = slices.DeleteFunc(free[key], func(i int) bool { return taken[i] })
		if candidates := free[key]; len(candidates) == 1 || len(candidates) > 1 && m.inOrder {
			return candidates[0], true
		}
	}
	return 0, false
}

func (c *comparer) matchers() []matcher {
	matchers := []matcher{{keys: withoutHash}, {keys: c.byStem(), inOrder: true}}
	if c.Loose {
		matchers = append(matchers, matcher{keys: c.withoutPrefix}, matcher{keys: c.withoutNamespace})
	}
	return matchers
}

// nameHash is the suffix that kustomize gives a generated object.
var nameHash = regexp.MustCompile(`-[bcdfghkmt2456789]{10}$`)

func withoutHash(object manifest.Object, _ bool) []manifest.ID {
	id := object.ID
	if !id.IsCore("ConfigMap") && !id.IsCore("Secret") || !nameHash.MatchString(id.Name) {
		return nil
	}
	id.Name = nameHash.ReplaceAllString(id.Name, "")
	return []manifest.ID{id}
}

// byStem finds an object whose name is marked, by the part that both of its renders share.
func (c *comparer) byStem() func(manifest.Object, bool) []manifest.ID {
	stems, known := map[manifest.ID]manifest.ID{}, map[manifest.ID]bool{}
	for id, marks := range c.marks {
		for _, mark := range marks {
			if mark.OtherName != "" {
				stem := id
				stem.Name = sharedStem(id.Name, mark.OtherName)
				stems[id], known[stem] = stem, true
			}
		}
	}
	return func(object manifest.Object, isAfter bool) []manifest.ID {
		if stem, ok := stems[object.ID]; isAfter && ok {
			return []manifest.ID{stem}
		}
		var keys []manifest.ID
		for end := len(object.ID.Name); end >= 0 && !isAfter && len(known) > 0; end-- {
			stem := object.ID
			if stem.Name = stem.Name[:end]; known[stem] {
				keys = append(keys, stem)
			}
		}
		return keys
	}
}

// sharedStem ends at a dash, since random parts may start alike by chance.
func sharedStem(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:strings.LastIndexAny(a[:n], "-.")+1]
}

func (c *comparer) withoutPrefix(object manifest.Object, _ bool) []manifest.ID {
	keys := []manifest.ID{object.ID}
	for _, prefix := range c.namePrefixes {
		id := object.ID
		rest, ok := strings.CutPrefix(id.Name+"-", prefix+"-")
		if id.Name = strings.TrimSuffix(rest, "-"); ok && !slices.Contains(keys, id) && (!slices.Contains(knownByName, id.Kind) || slices.Contains(c.Prefixes, prefix)) {
			keys = append(keys, id)
		}
	}
	// The longer the name that is left, the surer the match.
	slices.SortStableFunc(keys, func(a, b manifest.ID) int { return len(b.Name) - len(a.Name) })
	return keys
}

// withoutNamespace pairs an object that has no namespace with one that has.
func (c *comparer) withoutNamespace(object manifest.Object, isAfter bool) []manifest.ID {
	keys := c.withoutPrefix(object, isAfter)
	for i := range keys {
		// The two sides meet only if just one of them has a namespace.
		if keys[i].Namespace = ""; isAfter == (object.ID.Namespace == "") {
			keys[i].Namespace = "*"
		}
	}
	return keys
}

// withOwner tells apart the copies of an object that several Flux Kustomizations apply.
func withOwner(object manifest.Object, _ bool) []manifest.ID {
	if object.Owner == "" {
		return nil
	}
	id := object.ID
	id.Name += " of " + object.Owner
	return []manifest.ID{id}
}
