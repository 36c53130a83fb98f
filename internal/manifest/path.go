package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is one move into an object: a key of a mapping, or an item of a list.
type Step struct {
	// Key is the mapping's key, or for an item what tells it from the others,
	// such as "name=web" or "0".
	Key    string
	IsItem bool
	// Index is the item's position.
	Index int
}

// Key returns the step to a key of a mapping.
func Key(key string) Step { return Step{Key: key} }

// Index returns the step to an item known by its position.
func Index(i int) Step { return Step{Key: strconv.Itoa(i), IsItem: true, Index: i} }

// Item returns the step to an item, known by its name if it has one.
func Item(i int, item any) Step {
	if m, ok := item.(Map); ok && GetString(m, "name") != "" {
		return Step{Key: "name=" + GetString(m, "name"), IsItem: true, Index: i}
	}
	return Index(i)
}

// Path leads to a field. The empty path is the whole object.
type Path []Step

// HasPrefix reports whether p is prefix or is under it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.EqualFunc(p[:len(prefix)], prefix, func(a, b Step) bool {
		return a.IsItem == b.IsItem && a.Key == b.Key
	})
}

// Last returns the key of the last step, or "" for the empty path.
func (p Path) Last() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1].Key
}

// Shape returns the keys of p joined by dots, without its list items.
func (p Path) Shape() string {
	var keys []string
	for _, step := range p {
		if !step.IsItem {
			keys = append(keys, step.Key)
		}
	}
	return strings.Join(keys, ".")
}

// String gives the form that reports show and ignore rules accept:
// spec.containers[name=web].image, metadata.labels["app.kubernetes.io/name"].
func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		switch {
		case step.IsItem && !strings.Contains(step.Key, "]"):
			b.WriteString("[" + step.Key + "]")
		case step.Key == "" || strings.ContainsAny(step.Key, ".[]\"\\* \t\r\n"):
			b.WriteString("[" + strconv.Quote(step.Key) + "]")
		case b.Len() > 0:
			b.WriteString("." + step.Key)
		default:
			b.WriteString(step.Key)
		}
	}
	return b.String()
}

var checksumKey = regexp.MustCompile(`(?i)checksum|hash`)

// IsChecksumKey reports whether an annotation's key is of the kind that charts use to restart a workload when its config changes.
func IsChecksumKey(key string) bool { return checksumKey.MatchString(key) }
