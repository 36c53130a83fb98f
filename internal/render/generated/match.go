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
// Where one call has become two, both get its value, so that neither field changes. Where
// two have become one, a field must change, and displaces is true for that call.
func Match(calls, recorded []Value) (matches []*Value, displaces []bool) {
	spots, wanted := usesBySpot(calls, Value.identity)
	_, offered := usesBySpot(recorded, Value.identity)
	// A field that has one value says more than a field that has many.
	slices.SortStableFunc(spots, func(a, b spot) int { return len(wanted[a]) - len(wanted[b]) })
	matches, displaces = make([]*Value, len(calls)), make([]bool, len(calls))
	for _, at := range spots {
		leftOver := pair(wanted[at], offered[at], matches)
		for _, call := range wanted[at] {
			isNewHere := !slices.ContainsFunc(offered[at], func(r use) bool { return r.value == matches[call.index] })
			displaces[call.index] = displaces[call.index] || isNewHere && len(leftOver) > 0
		}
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
	return matches, displaces
}

// ownFields returns all the fields of a value but its checksums.
func ownFields(v Value) []Field {
	return slices.DeleteFunc(slices.Clone(v.Fields), Field.IsChecksum)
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

// pair gives the calls that share a field the values that it had, and returns the values that are left over.
// It pairs the most alike first, and equals in their order.
func pair(calls, recorded []use, matches []*Value) []use {
	type candidate struct {
		call, recorded use
		likeness       []int
	}
	var candidates []candidate
	for _, call := range calls {
		for _, r := range recorded {
			candidates = append(candidates, candidate{call, r, likeness(call, r)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return slices.Compare(b.likeness, a.likeness) })
	isTaken := map[*Value]bool{}
	for _, call := range calls {
		isTaken[matches[call.index]] = true
	}
	for _, c := range candidates {
		if matches[c.call.index] == nil && !isTaken[c.recorded.value] {
			matches[c.call.index], isTaken[c.recorded.value] = c.recorded.value, true
		}
	}
	return slices.DeleteFunc(slices.Clone(recorded), func(r use) bool { return isTaken[r.value] })
}

// likeness scores what two uses share: their release, the end of the text before them, and their arguments. The first counts most.
func likeness(a, b use) []int {
	score := func(isShared bool) int {
		if isShared {
			return 1
		}
		return 0
	}
	// The start of a field is the start of a line.
	x, y, shared := LineBreak+a.field.Label, LineBreak+b.field.Label, 0
	for shared < min(len(x), len(y)) && x[len(x)-1-shared] == y[len(y)-1-shared] {
		shared++
	}
	return []int{score(a.value.Release == b.value.Release), shared, score(a.value.Arguments == b.value.Arguments)}
}
