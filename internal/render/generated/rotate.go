package generated

import (
	"path"
	"slices"
	"strings"
)

// EndsUpIn reports whether the value ends up in an object, given as KIND/NAME. The name may hold *.
func (v Value) EndsUpIn(object string) bool {
	return slices.ContainsFunc(v.Fields, func(f Field) bool {
		isMatch, _ := path.Match(strings.ToLower(object), strings.ToLower(f.Object)) // A malformed pattern matches nothing.
		return isMatch
	})
}

// Without returns the values that end up in none of the objects. A value that was made from a
// removed one stays, and is renewed because its arguments then differ.
func Without(values []Value, objects []string) []Value {
	isNamed := func(v Value) bool { return slices.ContainsFunc(objects, v.EndsUpIn) }
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		// A checksum renders its Secret's template a second time, and so has values of its own.
		// They must change too, or the workload would not restart.
		return isNamed(v) || len(ownFields(v)) == 0 && slices.ContainsFunc(values, func(other Value) bool {
			return isNamed(other) && other.Release == v.Release && other.Function == v.Function
		})
	})
}
