package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"gitops-build/internal/render/generated"
)

// located is a volatile call, and a value without an answer that says where it lands.
type located struct {
	callID
	generated.Value
}

// trials runs a release's templates with throwaway answers.
type trials struct {
	*job
	// answers holds what each call got in the first run, and digests its arguments there.
	answers map[callID]generated.Answer
	digests map[callID]string
}

// run gives one call another answer than in the first run, and with it the calls that take that as an argument.
func (t trials) run(ctx context.Context, changed callID) (rendered, []callID, error) {
	r := newRecorder(func(c call) (generated.Answer, error) {
		first, isKnown := t.answers[c.callID]
		if isKnown && c.callID != changed && t.digests[c.callID] == c.digest() {
			return first, nil
		}
		answer, err := c.unlike(first)
		if !isKnown {
			t.answers[c.callID], t.digests[c.callID] = answer, c.digest()
		}
		return answer, err
	})
	files, err := t.execute(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	return files, r.calls, nil
}

// locate finds where each volatile call lands. It changes one answer at a time and sees which
// fields follow, so it does not matter how a template hashes, cuts or encodes the answer.
func (j *job) locate(ctx context.Context) ([]located, error) {
	t := trials{job: j, answers: map[callID]generated.Answer{}, digests: map[callID]string{}}
	first, calls, err := t.run(ctx, callID{})
	if err != nil {
		return nil, err
	}
	changes := make([][]change, len(calls))
	for i, id := range calls {
		other, _, err := t.run(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("cannot tell where its generated values land: %w", err)
		}
		for _, name := range slices.Sorted(maps.Keys(first)) {
			if first[name] != other[name] {
				changes[i] = append(changes[i], j.changesIn(id.function, name, first[name], other[name])...)
			}
		}
	}
	all := slices.Concat(changes...)
	var found []located
	for i, id := range calls {
		value := generated.Value{Release: j.label, Function: id.function, Arguments: t.digests[id]}
		for _, c := range changes[i] {
			value.Fields = append(value.Fields, c.field(all, j.namespace()))
		}
		// A choice may matter although these two answers gave the same.
		if len(value.Fields) == 0 && id.hasFewAnswers() {
			value.Fields = []generated.Field{{Object: "Template/" + id.template, Position: id.ordinal}}
		}
		if len(value.Fields) > 0 {
			slices.SortStableFunc(value.Fields, func(a, b generated.Field) int {
				return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Path, b.Path))
			})
			found = append(found, located{id, value})
		}
	}
	return found, nil
}
