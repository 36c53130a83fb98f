package pipeline

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

// Update rewrites the committed manifests of every target, or of none.
func (p *Pipeline) Update(ctx context.Context) report.Run {
	outputs, err := p.manifestOutputs()
	if err != nil {
		return report.Run{Command: report.Verify, Err: err}
	}
	guard := newSourceGuard(outputs)
	if err := p.checkOtherTargets(ctx, guard); err != nil {
		return report.Run{Command: report.Verify, Err: err}
	}
	run := p.run(ctx, report.Verify, func(ctx context.Context, i int, t config.Target, outcome *report.Target) error {
		r, err := p.render(ctx, report.Verify, t, outcome)
		if err != nil {
			return err
		}
		if err := guard.check(r); err != nil {
			return err
		}
		if t.Manifests == "" {
			return r.checkAsPush()
		}
		committed, err := p.readStored(t, t.Manifests)
		if isBroken := errors.Is(err, manifest.ErrInvalid); isMissing(t.Manifests) || isBroken && mayReplaceBroken(outputs[i]) {
			committed, err = nil, nil
		}
		if err == nil {
			err = p.compareCommitted(r, &render.Result{Set: committed}, nil)
		}
		if err == nil {
			outputs[i].Set, err = r.sealToStore(committed)
		}
		return err
	})
	p.warnOfOrphans(&run)
	p.validate(ctx, &run)
	if run.HeldBack = run.Failed() || run.Blocked(); run.HeldBack {
		return run
	}
	var chosen []manifestdir.Output
	for i, t := range run.Targets {
		if t.Against != "" {
			chosen = append(chosen, outputs[i])
		}
	}
	run.Err = manifestdir.Write(p.request.Dir, chosen...)
	for i, t := range run.Targets {
		run.Targets[i].Updated = run.Err == nil && t.Against != ""
	}
	return run
}

// mayReplaceBroken reports whether what cannot be parsed is still manifests, as
// after a merge conflict. In a directory, the header tells.
func mayReplaceBroken(output manifestdir.Output) bool {
	data, _ := disk.ReadFile(output.Path) // What cannot be read shows no conflict.
	return output.IsFolder || bytes.Contains(data, []byte("<<<<<<< ")) && bytes.Contains(data, []byte("apiVersion:"))
}

// manifestOutputs returns where each target's manifests go, and refuses what an update must not do.
func (p *Pipeline) manifestOutputs() ([]manifestdir.Output, error) {
	if err := p.refusePlaceholders("--update"); err != nil {
		return nil, err
	}
	outputs := make([]manifestdir.Output, len(p.project.Targets))
	for i, t := range p.project.Targets {
		switch own, _, isBuilt := p.manifestsTarget(t); {
		case t.Manifests == "":
			continue
		case isBuilt && !t.Loose:
			return nil, fault.Errorf("%s: --update cannot write %s, since that is a kustomization with resources in other directories", t.Label, own.DisplayPath).
				At(t.File, t.Line).WithFix("edit those by hand, and name only the other targets")
		case t.Loose || t.Subset:
			return nil, fault.Errorf("%s: --update refuses --loose and --subset, since it would overwrite manifests that are kept by hand", t.Label).
				At(t.File, t.Line).WithFix("edit those by hand, and name only the other targets")
		case t.Manifests == "-" || !disk.Within(t.Root, disk.Real(t.Manifests)) && !t.Unrestricted() && !slices.Contains(t.AllowedPaths, filepath.Clean(t.Manifests)):
			return nil, fault.Errorf("%s: the manifests are outside the root", t.Label).At(t.File, t.Line).WithFix("move them under it, or name them with --manifests")
		}
		if err := p.request.Checkouts.CheckWhole(disk.Real(t.Manifests)); err != nil {
			return nil, fault.Errorf("%s: %w", t.Label, err)
		}
		outputs[i] = manifestdir.Output{Path: t.Manifests, IsFolder: manifestdir.IsFolder(t.Manifests) || isMissing(t.Manifests) && !manifestdir.HasManifestName(t.Manifests)}
	}
	guard := newSourceGuard(outputs)
	if len(guard) == 0 {
		return nil, fault.Errorf("--update has no manifests to write").WithFix("name them with --manifests, or with manifests in %s", config.FileName)
	}
	for path := range guard {
		if outer, ok := guard.holder(filepath.Dir(path)); ok {
			return nil, fault.Errorf("the manifests in %s are within those in %s", disk.Rel(p.request.Dir, path), disk.Rel(p.request.Dir, outer)).
				WithFix("give each target a path of its own")
		}
	}
	return outputs, nil
}
