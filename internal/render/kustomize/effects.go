package kustomize

import (
	"cmp"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/strategicmerge"
)

// doubt is a step that may have done to an object what its author did not want. A later step may undo that, so it is
// judged by the output.
type doubt struct {
	object *object
	// judge is given the object as it is output, and all the objects.
	judge func(final *object, objects *set)
}

func (e *evaluator) judgeLater(o *object, judge func(final *object, objects *set)) {
	e.doubts = append(e.doubts, doubt{o, judge})
}

// snapshot returns the object as it is at this step, for a message to name it as the step does.
func (o *object) snapshot() *object { return newObject(o.Clone()) }

// watch is a field that a doubt is about. A patch that sets or removes it has decided what it holds.
type watch struct {
	read func() string
	// overwritten is called after such a patch.
	overwritten func()
}

// patchWatched applies a patch to an object, and tells the watches whose fields it changes.
func (e *evaluator) patchWatched(o *object, apply func() error) error {
	watches := e.watches[o]
	before := make([]string, len(watches))
	for i, w := range watches {
		before[i] = w.read()
	}
	err := apply()
	for i, w := range watches {
		if w.read() != before[i] {
			w.overwritten()
		}
	}
	return err
}

// judgeDoubts skips the objects that are not output.
func (e *evaluator) judgeDoubts(objects *set) {
	for _, d := range e.doubts {
		finals := []*object{d.object}
		if d.object.removed {
			// A plugin or a generator may have put another in its place.
			finals = objects.withAnyID(d.object.currentID())
		}
		if len(finals) > 0 {
			d.judge(finals[0], objects)
		}
	}
}

// reportDifferences reports that kustomize's result of a patch is not the right one. If the output keeps that result,
// it does so only for a field that no later step repairs.
func (e *evaluator) reportDifferences(
	o *object, p *kustomization.Patch, differences []manifest.Path, want, got *yaml.Node,
) {
	named := o.snapshot()
	report := func(path manifest.Path) {
		e.reportMisapplied(p.At, named, "write this change as a JSON patch",
			"kustomize misapplies %s to %s, at %s", p.Name, named, cmp.Or(path.String(), "the top"))
	}
	if !e.AsKustomize || got == nil {
		report(differences[0])
		return
	}
	got = manifest.CloneNode(got)
	for _, path := range slices.Clone(differences) {
		e.watches[o] = append(e.watches[o], watch{
			read: func() string { return strategicmerge.ScalarAt(o.Root, path) },
			overwritten: func() {
				isIt := func(other manifest.Path) bool { return slices.Equal(other, path) }
				differences = slices.DeleteFunc(differences, isIt)
			},
		})
	}
	e.judgeLater(o, func(final *object, _ *set) {
		if path, isDamaged := strategicmerge.Unrepaired(differences, want, got, final.Root); isDamaged {
			report(path)
		}
	})
}

func (e *evaluator) reportReordering(o *object, p *kustomization.Patch, reordering strategicmerge.Reordering) {
	named := o.snapshot()
	e.judgeLater(o, func(final *object, _ *set) {
		if effect := reordering.EffectIn(final.Root); effect != "" {
			e.warn(finding.PatchReordered, p.At, named,
				"list the items in the patch in the order that they should have; "+
					"a name alone is enough for one that does not change",
				"%s moves the items that it names to the front of %s in %s: %s", p.Name, reordering.Path, named, effect)
		}
	})
}
