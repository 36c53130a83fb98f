package render

import (
	"context"
	"path/filepath"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

// loadManifests reads a target that is a file or a directory of manifests. A kustomization beneath it most
// often means that the wrong directory was named, except in the directory that flux bootstrap makes.
func (p *pass) loadManifests(ctx context.Context, path string) ([]manifest.Draft, error) {
	drafts, err := p.readManifests(manifestdir.Reader{Files: p.files, Nested: func(dir, marker string) ([]manifest.Draft, error) {
		if bootstrap, err := kustomization.Find(p.files, filepath.Join(path, p.FluxNamespace)); err == nil && bootstrap != "" && marker != "Chart.yaml" {
			return p.buildKustomization(ctx, dir)
		}
		name := p.files.Name(filepath.Join(dir, marker))
		return nil, fault.Errorf("this is a directory of plain manifests, but %s is beneath it", name).
			At(name, 0).WithFix("add a kustomization.yaml here that lists what belongs, or name that directory as the target; gitops-build init finds them all")
	}}, path)
	if err != nil {
		return nil, err
	}
	if !p.Raw {
		manifest.NameHooks(drafts)
	}
	return drafts, p.warnOfIgnored(path, drafts)
}

// warnOfIgnored warns of the files in a directory that Flux would not see.
func (p *pass) warnOfIgnored(dir string, drafts []manifest.Draft) error {
	if dir == workspace.Stdin {
		return nil
	}
	if kind, _, err := p.files.Stat(dir); err != nil || kind != workspace.Dir {
		return err
	}
	ignore := workspace.NewSourceIgnore(p.files, p.Root, "")
	for i, draft := range drafts {
		if i > 0 && draft.Origin == drafts[i-1].Origin {
			continue
		}
		isListed, err := ignore.Lists(filepath.Join(p.Root, draft.Origin), false)
		if err != nil {
			return err
		}
		if isListed {
			p.findings = append(p.findings, finding.New(finding.SourceIgnored,
				"%s is built, but a .sourceignore hides it from a Flux that reads this repository", draft.Origin).
				At(draft.Origin, 0).Because(p.files.Name(dir)).WithFix("move the file out of the target, or check the cluster with --recursive"))
		}
	}
	return nil
}
