package helm

import (
	"cmp"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNoSetOfRunsHoldsAnother(t *testing.T) {
	for calls, wantRuns := range map[int]int{6: 4, 100: 9, 1000: 13} {
		sets, runs := runSets(calls)
		isOtherSize := func(set runSet) bool { return bits.OnesCount(uint(set)) != runs/2 }
		if runs != wantRuns || len(slices.Compact(sets)) != calls || slices.ContainsFunc(sets, isOtherSize) {
			t.Errorf("%d calls get %d runs, want %d, and the sets %b", calls, runs, wantRuns, sets)
		}
	}
}

func TestGroupsFindWhatSingleTrialsFind(t *testing.T) {
	settled := 0
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 5))
		var slots []slot
		for i := range 16 {
			slots = append(slots, randomSlot(random, i))
		}
		trials := trialsOf(t, templatesOf(random, slots))
		for id, got := range trials.changesInGroups(t.Context(), trials.first.calls) {
			answer, _ := trials.calls[id].unlike(trials.answers[id])
			want, err := trials.try(t.Context(), id, answer)
			if err != nil || !slices.Equal(placesOf(got), placesOf(want)) {
				t.Errorf("seed %d: %v lands in %q, want %q: %v", seed, id, placesOf(got), placesOf(want), err)
			}
			settled += min(1, len(got))
		}
	}
	if settled < 100 {
		t.Errorf("only %d calls are settled in groups", settled)
	}
}

func trialsOf(t *testing.T, templates map[string]string) *trials {
	t.Helper()
	rendered, err := renderTemplates(t.Context(), t, templates, nil)
	if err = cmp.Or(err, rendered.trial.prepare(t.Context())); err != nil {
		t.Fatal(err)
	}
	trials, err := rendered.trial.startTrials(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return trials
}

// placesOf names the field of each change, and the line in which it starts.
func placesOf(changes []change) []string {
	var places []string
	for _, c := range changes {
		places = append(places, fmt.Sprint(c.object, c.path, strings.Count(c.text[:c.start], "\n")))
	}
	return slices.Sorted(slices.Values(places))
}
