package fault

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known word that is most like word, for a "did you mean".
// isNear is true if the two are close enough for word to be a slip.
func Nearest(word string, known []string) (nearest string, isNear bool) {
	if len(known) == 0 {
		return "", false
	}
	distance := func(other string) int {
		return levenshtein.Distance(strings.ToLower(word), strings.ToLower(other), nil)
	}
	nearest = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= 1+len(word)/5 {
		return nearest, true
	}
	// A word may also be cut short, or written out.
	if i := slices.IndexFunc(known, func(other string) bool { return strings.HasPrefix(word, other) || strings.HasPrefix(other, word) }); i >= 0 {
		return known[i], true
	}
	return nearest, false
}
