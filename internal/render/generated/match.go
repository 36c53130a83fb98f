package generated

import (
	"cmp"
	"slices"
)

// use is one field of one value.
type use struct {
	index int
	value *Value
	field Field
}

// spot is where the values of one function meet.
type spot struct {
	function string
	place
}

// Match returns, for each call, the recorded value that landed in the same field, or nil.
// Where one call has become two, both get its value, so that neither field changes.
func Match(calls, recorded []Value) []*Value {
	spots, wanted := usesBySpot(calls, Value.identity)
	_, offered := usesBySpot(recorded, Value.identity)
	// A field that has one value says more than a field that has many.
	slices.SortStableFunc(spots, func(a, b spot) int { return len(wanted[a]) - len(wanted[b]) })
	matches := make([]*Value, len(calls))
	for _, at := range spots {
		pair(wanted[at], offered[at], matches)
	}

	// A value may have left its Secret, or entered one, and still land where it did.
	unclaimed := slices.DeleteFunc(slices.Clone(recorded), func(v Value) bool {
		return slices.ContainsFunc(matches, func(match *Value) bool { return match != nil && match.Answer == v.Answer })
	})
	spots, wanted = usesBySpot(calls, ownFields)
	_, offered = usesBySpot(unclaimed, ownFields)
	for _, at := range spots {
		pair(wanted[at], offered[at], matches)
	}
	return matches
}

// ownFields returns all the fields of a value but its checksums.
func ownFields(v Value) []Field {
	return slices.DeleteFunc(slices.Clone(v.Fields), Field.isChecksum)
}

// usesBySpot returns the spots in the order of the values, and the uses of each in their order in the field.
func usesBySpot(values []Value, fieldsOf func(Value) []Field) ([]spot, map[spot][]use) {
	var spots []spot
	uses := map[spot][]use{}
	for i, value := range values {
		for _, field := range fieldsOf(value) {
			at := spot{value.Function, field.place()}
			if uses[at] == nil {
				spots = append(spots, at)
			}
			uses[at] = append(uses[at], use{i, &values[i], field})
		}
	}
	for _, list := range uses {
		slices.SortStableFunc(list, func(a, b use) int { return cmp.Compare(a.field.Position, b.field.Position) })
	}
	return spots, uses
}

// pair gives the calls that share a field the values that it had. It pairs the most alike first, and equals in order.
func pair(calls, recorded []use, matches []*Value) {
	recorded = slices.DeleteFunc(slices.Clone(recorded), func(r use) bool {
		return slices.ContainsFunc(calls, func(call use) bool { return matches[call.index] == r.value })
	})
	for wanted := maxLikeness; wanted >= 0; wanted-- {
		for _, call := range calls {
			i := slices.IndexFunc(recorded, func(r use) bool { return likeness(call, r) == wanted })
			if i >= 0 && matches[call.index] == nil {
				matches[call.index] = recorded[i].value
				recorded = slices.Delete(recorded, i, i+1)
			}
		}
	}
}

const maxLikeness = 0b111

// likeness has one bit for each thing that two uses share. The first counts most.
func likeness(a, b use) (bits int) {
	for _, isShared := range []bool{a.value.Release == b.value.Release, a.field.Label == b.field.Label, a.value.Arguments == b.value.Arguments} {
		if bits <<= 1; isShared {
			bits++
		}
	}
	return bits
}
