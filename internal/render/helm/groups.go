package helm

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"gitops-build/internal/memo"
	"gitops-build/internal/render/generated"
)

// groups finds where many calls land with few runs. Each call gets another answer in a set of runs that is its own, and
// that holds no other call's set. A field that changes in just those runs follows that call alone.
type groups struct {
	*trials
	runs []trial
	// calls holds each call by its set of runs, which all have the size weight.
	calls  map[runSet]callID
	weight int
	// changes holds what is known to follow each call, and isOpen the calls that may have more.
	changes map[callID][]change
	isOpen  map[callID]bool
}

// runSet has one bit for each run.
type runSet uint

// runSets returns n sets that are equally large, with as few runs as there can be.
func runSets(n int) (sets []runSet, runs int) {
	for runs = 2; ; runs++ {
		sets = nil
		for set := range runSet(1) << runs {
			if bits.OnesCount(uint(set)) == runs/2 {
				sets = append(sets, set)
			}
		}
		if len(sets) >= n {
			return sets[:n], runs
		}
	}
}

// changesInGroups returns the changes of each call that it can settle. The others must be tried one at a time.
func (t *trials) changesInGroups(ctx context.Context, calls []callID) map[callID][]change {
	// A short answer may change nothing by chance, and a key or a hash may follow other calls.
	calls = slices.DeleteFunc(slices.Clone(calls), func(id callID) bool {
		return !isRandom(id.function) || t.calls[id].isShort()
	})
	sets, runs := runSets(len(calls))
	g := &groups{
		trials: t, runs: make([]trial, runs), calls: map[runSet]callID{}, weight: runs / 2,
		changes: map[callID][]change{}, isOpen: map[callID]bool{},
	}
	for i, id := range calls {
		g.calls[sets[i]] = id
		g.changes[id] = nil
	}
	if len(calls) <= runs || !g.runAll(ctx) || !g.explainAll() {
		return map[callID][]change{}
	}
	for id := range g.isOpen {
		delete(g.changes, id)
	}
	return g.changes
}

// runAll reports false if a run fails. The call at fault then fails by itself too.
func (g *groups) runAll(ctx context.Context) bool {
	changed := make([]map[callID]generated.Answer, len(g.runs))
	for run := range changed {
		changed[run] = map[callID]generated.Answer{}
	}
	for set, id := range g.calls {
		answer, err := g.trials.calls[id].unlike(g.answers[id])
		if err != nil {
			return false
		}
		for run := range changed {
			if set.has(run) {
				changed[run][id] = answer
			}
		}
	}
	errs := make([]error, len(g.runs))
	memo.Each(len(g.runs), func(run int) { g.runs[run], errs[run] = g.run(ctx, changed[run]) })
	return !slices.ContainsFunc(errs, func(err error) bool { return err != nil })
}

func (s runSet) has(run int) bool { return s&(1<<run) != 0 }

// varying is a field, and its text in each run.
type varying struct {
	// change is that of one of the runs in changed.
	change
	changed runSet
	texts   []string
}

// explainAll gives each field to its calls. It reports false if the objects have other fields in some run.
func (g *groups) explainAll() bool {
	changes := make([][]change, len(g.runs))
	memo.Each(len(g.runs), func(run int) { changes[run] = g.changesIn(g.runs[run]) })
	var fields []*varying
	byPlace := map[string]*varying{}
	for run := range g.runs {
		for _, c := range changes[run] {
			if c.text == c.other {
				return false
			}
			place := fmt.Sprint(c.template, c.index, c.path, c.items)
			if byPlace[place] == nil {
				byPlace[place] = &varying{change: c, texts: slices.Repeat([]string{c.text}, len(g.runs))}
				fields = append(fields, byPlace[place])
			}
			byPlace[place].changed |= 1 << run
			byPlace[place].texts[run] = c.other
		}
	}
	for _, f := range fields {
		// The name of a list's item has changed in some of its runs, so it has been taken for two fields.
		if bits.OnesCount(uint(f.changed)) < g.weight {
			return false
		}
		g.explain(f)
	}
	return true
}

func (g *groups) explain(f *varying) {
	if id, isAlone := g.calls[f.changed]; isAlone {
		g.changes[id] = append(g.changes[id], f.change)
		return
	}
	spans, isKnown := g.spansIn(f.text, f.texts)
	if !isKnown {
		spans, isKnown = g.spansThroughHash(f)
	}
	for id, span := range spans {
		c := f.change
		c.start = span.start
		c.end = span.end
		c.isInsertion = false
		g.changes[id] = append(g.changes[id], c)
	}
	for set, id := range g.calls {
		if !isKnown && set&f.changed == set {
			g.isOpen[id] = true
		}
	}
}

type span struct{ start, end int }

// spansIn returns the part of a text that each call fills. That is known if each character follows at most one call.
func (g *groups) spansIn(first string, texts []string) (spans map[callID]span, isKnown bool) {
	if slices.ContainsFunc(texts, func(text string) bool { return len(text) != len(first) }) {
		return nil, false
	}
	spans = map[callID]span{}
	for at := range len(first) {
		changed, isSteady := changesAt(at, first, texts)
		id, isAlone := g.calls[changed]
		switch known, isSeen := spans[id]; {
		case changed == 0:
		case !isAlone || !isSteady:
			return nil, false
		case isSeen:
			spans[id] = span{known.start, at + 1}
		default:
			spans[id] = span{at, at + 1}
		}
	}
	return spans, true
}

// changesAt returns the runs in which one character differs, and whether it is the same in all of those.
func changesAt(at int, first string, texts []string) (changed runSet, isSteady bool) {
	other := first[at]
	for run, text := range texts {
		switch {
		case text[at] == first[at]:
		case changed != 0 && text[at] != other:
			return changed, false
		default:
			changed |= 1 << run
			other = text[at]
		}
	}
	return changed, true
}

// spansThroughHash is spansIn for a field whose only change is one checksum. That follows each call in its input.
func (g *groups) spansThroughHash(f *varying) (spans map[callID]span, isKnown bool) {
	for i, first := range g.first.hashes {
		start := strings.Index(f.text, first.sum)
		if start < 0 {
			continue
		}
		sum := span{start, start + len(first.sum)}
		var inputs []string
		for run, other := range g.runs {
			if i < len(other.hashes) && f.texts[run] == f.text[:sum.start]+other.hashes[i].sum+f.text[sum.end:] {
				inputs = append(inputs, other.hashes[i].input)
			}
		}
		if len(inputs) == len(g.runs) {
			spans, isKnown = g.spansIn(first.input, inputs)
			for id := range spans {
				spans[id] = sum
			}
			return spans, isKnown
		}
	}
	return nil, false
}
