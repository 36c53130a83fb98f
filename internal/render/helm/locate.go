package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/generated"
)

// located is a volatile call, and a value without an answer that says where it lands.
type located struct {
	callID
	generated.Value
	// whole lists the keys of Secrets among its fields that hold nothing but random text.
	whole []generated.Field
	// isShared is true if other calls fill one of those keys too.
	isShared bool
}

// trials runs a release's templates with throwaway answers.
type trials struct {
	*job
	// answers holds what each call got in the first run, and digests its arguments there.
	answers map[callID]generated.Answer
	digests map[callID]string
	// calls holds the calls of the first run, and first its output.
	calls map[callID]call
	first trial
	// objects holds the objects of each template of the first run, once they have been needed.
	objects memo.Map[string, []manifest.Draft]
	mu      sync.Mutex
}

// trial is what one run has given.
type trial struct {
	files  rendered
	calls  []callID
	hashes []hashing
}

// run gives some calls other answers than in the first run, and with them the calls that take those as arguments.
func (t *trials) run(ctx context.Context, changed map[callID]generated.Answer) (trial, error) {
	r := newRecorder(func(c call) (generated.Answer, error) {
		if answer, isChanged := changed[c.callID]; isChanged {
			return answer, nil
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		first, isKnown := t.answers[c.callID]
		if isKnown && t.digests[c.callID] == c.digest() {
			return first, nil
		}
		answer, err := c.unlike(first)
		if !isKnown {
			t.answers[c.callID] = answer
			t.digests[c.callID] = c.digest()
			t.calls[c.callID] = c
		}
		return answer, err
	})
	files, err := t.execute(ctx, r)
	return trial{files: files, calls: r.calls, hashes: r.hashes}, err
}

// try returns what changes when one call gets another answer.
func (t *trials) try(ctx context.Context, id callID, answer generated.Answer) ([]change, error) {
	other, err := t.run(ctx, map[callID]generated.Answer{id: answer})
	if err != nil {
		return nil, err
	}
	return t.changesIn(other), nil
}

// changesIn returns what differs between the first run and another.
func (t *trials) changesIn(other trial) []change {
	var changes []change
	for _, name := range slices.Sorted(maps.Keys(t.first.files)) {
		if t.first.files[name] == other.files[name] {
			continue
		}
		ours, _ := t.objects.Do(name, func() ([]manifest.Draft, error) {
			return t.keptObjects(name, t.first.files[name]), nil
		})
		changes = append(changes, changesIn(name, ours, t.keptObjects(name, other.files[name]))...)
	}
	return changes
}

// retries is how often a call with few answers is tried. A template may reduce an answer to one digit,
// and two answers then give the same output as often as every other time.
const retries = 24

// probe is try, but it goes on with other answers while a change cannot be placed among its neighbours.
func (t *trials) probe(ctx context.Context, id callID, answer generated.Answer) ([]change, error) {
	changes, err := t.try(ctx, id, answer)
	isVague := func(c change) bool { return c.isInsertion }
	for range retries {
		if err != nil || !t.calls[id].isShort() || !slices.ContainsFunc(changes, isVague) {
			break
		}
		var others []change
		if answer, err = t.calls[id].fresh(); err == nil {
			others, err = t.try(ctx, id, answer)
		}
		if len(others) > 0 {
			changes = others
		}
	}
	return changes, err
}

// retry probes the short calls that have changed nothing so far. Most are unused, so it first tries them all at once.
func (t *trials) retry(ctx context.Context, calls []callID, changes map[callID][]change) error {
	for range retries {
		answers := map[callID]generated.Answer{}
		for _, id := range calls {
			if len(changes[id]) == 0 && t.calls[id].isShort() {
				answers[id], _ = t.calls[id].fresh() // The first run has had an answer for the same arguments.
			}
		}
		if len(answers) == 0 {
			return nil
		}
		other, err := t.run(ctx, answers)
		if err != nil {
			return err
		}
		if maps.Equal(t.first.files, other.files) {
			continue
		}
		for id, answer := range answers {
			if changes[id], err = t.probe(ctx, id, answer); err != nil {
				return err
			}
		}
	}
	return nil
}

// changesByCall changes answers and sees which fields follow, so it does not matter how a template hashes, cuts or
// encodes them. It changes one at a time, except for those that can be told apart in groups.
func (t *trials) changesByCall(ctx context.Context, calls []callID) (map[callID][]change, error) {
	changes := t.changesInGroups(ctx, calls)
	for _, id := range calls {
		if _, isSettled := changes[id]; isSettled {
			continue
		}
		answer, err := t.calls[id].unlike(t.answers[id])
		if err == nil {
			changes[id], err = t.probe(ctx, id, answer)
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, t.retry(ctx, calls, changes)
}

// startTrials does the first run.
func (j *job) startTrials(ctx context.Context) (t *trials, err error) {
	t = &trials{
		job: j, answers: map[callID]generated.Answer{}, digests: map[callID]string{}, calls: map[callID]call{},
	}
	t.first, err = t.run(ctx, nil)
	return t, err
}

// locate finds where each volatile call lands.
func (j *job) locate(ctx context.Context) ([]located, error) {
	t, err := j.startTrials(ctx)
	if err != nil {
		return nil, err
	}
	calls := t.first.calls
	changes, err := t.changesByCall(ctx, calls)
	if err != nil {
		return nil, fmt.Errorf("cannot tell where its generated values land: %w", err)
	}
	all := changeIndex{}
	for _, id := range calls {
		for i := range changes[id] {
			changes[id][i].function = id.function
			all.add(changes[id][i])
		}
	}
	var found []located
	for _, id := range calls {
		l := located{callID: id}
		l.Value = generated.Value{Release: j.label, Function: id.function, Arguments: t.digests[id]}
		for _, c := range changes[id] {
			field := c.field(all, j.namespace())
			l.Fields = append(l.Fields, field)
			if field.IsSecretData() && c.isWhollyRandom(all) {
				l.whole = append(l.whole, field)
				l.isShared = l.isShared || len(c.inSameField(all)) > 1
			}
		}
		// A choice may matter although all these answers gave the same.
		if len(l.Fields) == 0 && id.hasFewAnswers() {
			l.Fields = id.templateField()
		}
		slices.SortStableFunc(l.Fields, func(a, b generated.Field) int {
			return slices.Compare([]string{a.Object, a.Namespace, a.Path}, []string{b.Object, b.Namespace, b.Path})
		})
		if len(l.Fields) > 0 {
			found = append(found, l)
		}
	}
	return found, nil
}

// templateField stands for the fields of a call that are not known.
func (c callID) templateField() []generated.Field {
	return []generated.Field{{Object: "Template/" + c.template, Position: c.ordinal}}
}
