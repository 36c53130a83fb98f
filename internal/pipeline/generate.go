package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/render"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// generation is a target's new file of generated values.
type generation struct {
	render.Generation
	// content is nil if the file stays as it is.
	content []byte
}

// Generate brings the targets' files of generated values up to date: all of them, or none.
// It returns a line for each change.
func (p *Pipeline) Generate(ctx context.Context, rotation render.Rotation) (report.Run, []string) {
	err := p.refusePlaceholders("generate")
	if err == nil && !slices.ContainsFunc(p.project.Targets, func(t config.Target) bool { return t.Generated != "" }) {
		err = fault.Errorf("there is no file to record the values in").WithFix("give --generated PATH, or set generated in %s", config.FileName)
	}
	if err != nil {
		return report.Run{Command: report.Build, Err: err}, nil
	}
	generations := make([]generation, len(p.project.Targets))
	run := p.run(ctx, report.Build, func(ctx context.Context, i int, t config.Target, outcome *report.Target) (err error) {
		if t.Generated != "" {
			generations[i], err = p.generate(ctx, t, rotation, outcome)
		}
		return err
	})
	if !run.Failed() {
		run.Err = cmp.Or(checkRotated(rotation.Objects, generations), p.checkOrphans(generations))
	}
	if run.Failed() {
		return run, nil
	}
	var changes []string
	for i, g := range generations {
		if t := p.project.Targets[i]; g.content != nil {
			for _, change := range append(generated.Changes(g.Before, g.After), "wrote "+disk.Rel(p.request.Dir, t.Generated)) {
				changes = append(changes, t.Label+": "+g.Result.Mask.Text(change))
			}
		}
	}
	run.Err = p.writeGenerations(generations)
	return run, changes
}

func (p *Pipeline) generate(ctx context.Context, t config.Target, rotation render.Rotation, outcome *report.Target) (g generation, err error) {
	if g.Generation, err = p.renderer.Generate(ctx, t, rotation); err != nil {
		return g, err
	}
	// What is left unstable comes from a plugin or a post-renderer. The other findings are for verify.
	r := p.newRendered(t, g.Result, outcome)
	r.reportUnstable()
	r.report(slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Code != finding.CertificateExpiring })...)
	switch {
	case g.File == nil && len(g.After) == 0:
		return g, nil
	case g.File == nil && len(t.Recipients) == 0:
		return g, fault.Errorf("its charts generate values, and there is no key to encrypt them for").WithFix("give --seal your age recipient and CI's, or your .sops.yaml")
	}
	for _, value := range g.After {
		for _, field := range value.Fields {
			if place := field.Object + " " + field.Namespace + " " + field.Path; g.Result.Mask.Text(place) != place {
				return g, fault.Errorf("a generated value ends up in %s, and the file would show that decrypted name", g.Result.Mask.Text(place)).
					WithFix("move the name to a values file that is not encrypted")
			}
		}
	}
	plaintext, err := generated.Encode(g.After)
	if err != nil {
		return g, err
	}
	content, err := p.renderer.Keys.Encrypt(secret.File{Plaintext: plaintext, EncryptedKeys: generated.EncryptedKeys, Recipients: t.Recipients, Path: t.Generated, Previous: g.File})
	if !bytes.Equal(content, g.File) {
		g.content = content
	}
	return g, g.Result.Mask.Error(err)
}

// checkRotated fails if an object that was to be rotated has no value, since the user would believe it renewed.
func checkRotated(objects []string, generations []generation) error {
	for _, object := range objects {
		if !slices.ContainsFunc(generations, func(g generation) bool {
			return slices.ContainsFunc(g.Before, func(v generated.Value) bool { return v.LandsIn(object) })
		}) {
			return fault.Errorf("no recorded value ends up in %s", object).WithFix("name an object as the file of generated values does")
		}
	}
	return nil
}

// checkOrphans fails if a new file would be beside one that no target uses. That is most
// often the target's own from before a rename, and new values would replace its passwords.
func (p *Pipeline) checkOrphans(generations []generation) error {
	for i, g := range generations {
		if !p.project.All || p.project.File == "" || g.File != nil || g.content == nil {
			continue
		}
		t := p.project.Targets[i]
		entries, _ := os.ReadDir(filepath.Dir(t.Generated)) // A directory that is missing has no orphan.
		for _, entry := range entries {
			path := filepath.Join(filepath.Dir(t.Generated), entry.Name())
			if slices.ContainsFunc(p.project.Targets, func(other config.Target) bool { return other.Generated == path }) {
				continue
			}
			if data, err := disk.ReadFile(path); err == nil && generated.IsFile(data) {
				return fault.Errorf("%s has no generated values yet, and no target uses those in %s", t.Label, disk.Rel(p.request.Dir, path)).
					WithFix("if the target was renamed, move that file to %s; otherwise delete it", disk.Rel(p.request.Dir, t.Generated))
			}
		}
	}
	return nil
}

func (p *Pipeline) writeGenerations(generations []generation) error {
	var files []disk.Staged
	for i, g := range generations {
		if g.content == nil {
			continue
		}
		path := p.project.Targets[i].Generated
		file, err := disk.Stage(path, bytes.NewReader(g.content))
		if err != nil {
			return fault.Errorf("cannot write %s: %w", disk.Rel(p.request.Dir, path), fault.Bare(err)).WithFix("check the directory's permissions")
		}
		defer file.Discard()
		files = append(files, file)
	}
	for _, file := range files {
		if err := file.Commit(); err != nil {
			return fmt.Errorf("cannot write the generated values: %w", err)
		}
	}
	return nil
}
