package kustomize

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
)

// PostRenderer is a set of changes to objects that are already rendered.
type PostRenderer struct {
	// Name is what errors call it.
	Name    string
	Patches []types.Patch
	Images  []types.Image
	// Component is the folder of a kustomize Component, or "".
	Component string
}

// NewPostRenderer takes patches that hold their text.
func NewPostRenderer(name string, changes config.Patches) PostRenderer {
	p := PostRenderer{Name: name}
	for _, patch := range changes.Patches {
		converted := types.Patch{Patch: patch.Patch}
		if t := patch.Target; t != nil {
			converted.Target = &types.Selector{
				ResId:         resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace},
				LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector,
			}
		}
		p.Patches = append(p.Patches, converted)
	}
	for _, image := range changes.Images {
		p.Images = append(p.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	return p
}

// Apply returns the changed objects, in their order, and the indexes of the
// patches that matched none.
func (p PostRenderer) Apply(ctx context.Context, e *env.Env, drafts []manifest.Draft) ([]manifest.Draft, []int, error) {
	var kept []types.Patch
	var unmatched []int
	current := drafts
	for i, patch := range p.Patches {
		matches, err := matchesAny(patch, current)
		// An earlier patch may have added or removed what this one looks for.
		if err == nil && len(kept) > 0 && (!matches || slices.ContainsFunc(kept, mayUnselect)) {
			if current, err = (PostRenderer{Name: p.Name, Patches: kept}).run(ctx, e, drafts); err != nil {
				return nil, nil, err
			}
			matches, err = matchesAny(patch, slices.Concat(current, renamedAway(drafts, current)))
		}
		if err != nil {
			return nil, nil, fault.Errorf("%s: patch %d: %s", p.Name, i+1, tidy(err.Error())).WithFix("correct the patch or its target")
		}
		if !matches {
			unmatched = append(unmatched, i)
		}
		// Kustomize fails on an unmatched patch that has no target.
		if matches || patch.Target != nil {
			kept = append(kept, patch)
		}
	}
	p.Patches = kept
	drafts, err := p.run(ctx, e, drafts)
	return drafts, unmatched, err
}

func mayUnselect(patch types.Patch) bool {
	return strings.Contains(patch.Patch, "$patch") || strings.Contains(patch.Patch, "/metadata/")
}

// renamedAway returns the objects of before that have another name in after.
// Kustomize still finds those by their first name.
func renamedAway(before, after []manifest.Draft) []manifest.Draft {
	if len(before) != len(after) {
		return nil
	}
	var renamed []manifest.Draft
	for i := range before {
		if before[i].ID() != after[i].ID() {
			renamed = append(renamed, before[i])
		}
	}
	return renamed
}

func (p PostRenderer) run(ctx context.Context, e *env.Env, drafts []manifest.Draft) ([]manifest.Draft, error) {
	r, err := build(ctx, e, plan{}, func(r *run) (string, error) {
		objects := r.virtual.add(&virtualFile{name: "the rendered objects", content: func() ([]byte, error) {
			var out bytes.Buffer
			for _, draft := range drafts {
				if err := r.present(&out, source{Draft: draft.Clone()}, nil); err != nil {
					return nil, err
				}
			}
			return out.Bytes(), nil
		}})
		f := &file{reader: e.Files, name: p.Name, Kustomization: types.Kustomization{
			Resources: []string{objects}, Patches: slices.Clone(p.Patches), Images: p.Images,
		}}
		if p.Component != "" {
			f.Components = []string{p.Component}
		}
		return r.wrap(f), nil
	})
	if err != nil {
		return nil, err
	}
	return r.drafts(), nil
}

// matchesAny asks kustomize's own selector, on the objects' metadata alone.
func matchesAny(patch types.Patch, drafts []manifest.Draft) (bool, error) {
	for _, doc := range manifest.Split("", []byte(patch.Patch)) {
		if _, err := doc.Decode(); err != nil {
			return false, err
		}
	}
	factory := provider.NewDefaultDepProvider().GetResourceFactory()
	named, notStrategic := factory.SliceFromBytes([]byte(patch.Patch))
	if patch.Target == nil && (notStrategic != nil || len(named) == 0) {
		return false, fmt.Errorf("it has no target, and does not name an object by apiVersion, kind and metadata.name")
	}
	for _, draft := range drafts {
		metadata := manifest.Clone(manifest.GetMap(draft.Fields, "metadata"))
		metadata["name"] = draft.ID().Name
		head, err := factory.FromMap(manifest.Map{"apiVersion": draft.Fields["apiVersion"], "kind": draft.Fields["kind"], "metadata": metadata})
		if err != nil {
			return false, err
		}
		if patch.Target == nil {
			for _, object := range named {
				if object.OrgId().Equals(head.CurId()) {
					return true, nil
				}
			}
			continue
		}
		selected, err := resmap.NewFactory(factory).FromResource(head).Select(*patch.Target)
		if err != nil || len(selected) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// Unmatched returns the finding for a patch that matched nothing.
func (p PostRenderer) Unmatched(index int) manifest.Finding {
	patch := p.Patches[index]
	var parts []string
	if t := patch.Target; t != nil {
		for _, part := range [][2]string{
			{"group", t.Group}, {"version", t.Version}, {"kind", t.Kind}, {"namespace", t.Namespace}, {"name", t.Name},
			{"labelSelector", t.LabelSelector}, {"annotationSelector", t.AnnotationSelector},
		} {
			if part[1] != "" {
				parts = append(parts, part[0]+" "+part[1])
			}
		}
	} else if named, err := manifest.Parse("", []byte(patch.Patch)); err == nil && len(named) > 0 {
		parts = append(parts, named[0].ID().String())
	}
	return manifest.NewFinding(manifest.PatchUnmatched, manifest.SeverityWarning, "%s: patch %d (%s) matches no object", p.Name, index+1, strings.Join(parts, ", ")).
		WithFix("correct its target, or remove it; a namespace that the chart leaves out is not there yet")
}
