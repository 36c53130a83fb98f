package kustomization

import (
	"context"
	"fmt"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// PostRenderer returns a Component that makes a post-renderer's changes. name is
// what messages call it. The paths of its patches are absolute.
func PostRenderer(ctx context.Context, files *workspace.Reader, name string, changes config.Patches) (*Kustomization, error) {
	k := &Kustomization{Name: name, Files: files, IsComponent: true}
	at := Position{File: name}
	for i, entry := range changes.Patches {
		p := &Patch{At: at, Name: fmt.Sprintf("patch %d", i+1), Target: selectorOf(entry.Target), IsPostRenderer: true}
		documents := inline(name+": "+p.Name, entry.Patch, nil)
		if entry.Path != "" {
			content, err := files.Read(ctx, "", entry.Path)
			if err != nil {
				return nil, err
			}
			documents = manifest.Split(content.Name, content.Data)
		}
		if err := p.parse(documents); err != nil {
			return nil, err
		}
		if p.Target == nil && len(p.Strategic) == 0 {
			return nil, at.Errorf("%s has no target, and does not name an object by apiVersion, kind and metadata.name", p.Name).WithFix("correct the patch or its target")
		}
		k.Transformers = append(k.Transformers, fieldStep("PatchTransformer", at, Patches{List: []*Patch{p}}))
	}
	var images Images
	for _, image := range changes.Images {
		images.List = append(images.List, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	if len(images.List) > 0 {
		k.Transformers = append(k.Transformers, fieldStep("ImageTagTransformer", at, images))
	}
	return k, nil
}

func selectorOf(target *config.Selector) *types.Selector {
	if target == nil {
		return nil
	}
	return &types.Selector{
		ResId:         resid.ResId{Gvk: resid.Gvk{Group: target.Group, Version: target.Version, Kind: target.Kind}, Name: target.Name, Namespace: target.Namespace},
		LabelSelector: target.LabelSelector, AnnotationSelector: target.AnnotationSelector,
	}
}

// LoadComponent is Load for a directory that must hold a Component.
func LoadComponent(ctx context.Context, files *workspace.Reader, dir string) (*Kustomization, error) {
	k, err := Load(ctx, files, dir)
	if err == nil && !k.IsComponent {
		return nil, Position{File: k.Name}.Errorf("it is not a Component").WithFix("give it kind: Component and apiVersion: %s", types.ComponentVersion)
	}
	return k, err
}
