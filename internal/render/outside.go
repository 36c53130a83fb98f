package render

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// outsideInputs tells what went into the objects of --with-objects.
type outsideInputs struct {
	ranPlugin bool
	findings  finding.List
	contents  [][]byte
}

// public returns the files whose text is not a secret. Once lookup has found a Secret, its data is secret even if its export is not encrypted.
func (c outsideInputs) public(lookedUpSecret bool) [][]byte {
	return slices.DeleteFunc(slices.Clone(c.contents), func(data []byte) bool {
		return lookedUpSecret && bytes.Contains(data, []byte("Secret")) && !secret.IsEncrypted(data)
	})
}

// Outside returns the objects of a target's --with-objects, and findings about those that cannot be read.
func (r Renderer) Outside(ctx context.Context, t config.Target) (manifest.Set, finding.List) {
	p := r.newJob(t).newPass(r.vault())
	drafts, err := p.loadOutside(ctx)
	if err != nil {
		p.outside.findings.Add(objectsUnread(p.redact(err)))
	}
	isOther := func(f finding.Finding) bool { return f.Code != finding.ObjectsUnread }
	return manifest.Finish(drafts), slices.DeleteFunc(p.outside.findings, isOther)
}

func objectsUnread(err error) finding.Finding {
	return finding.New(finding.ObjectsUnread, "--with-objects is skipped: %v", err).
		At(fault.Position(err)).WithFix("%s", fault.Fix(err))
}

// loadOutside returns the objects of --with-objects. They are not the target's, so their findings are dropped.
func (p *pass) loadOutside(ctx context.Context) (helm.Cluster, error) {
	if len(p.WithObjects) == 0 {
		return nil, nil
	}
	aside := p.renderer.newJob(p.Target).newPass(p.vault)
	aside.files = p.files.Fork()
	defer p.files.MergeInputs(aside.files)
	reader := manifestdir.Reader{
		Files: aside.files, Decrypt: p.decryptExport,
		Nested: func(dir, _ string) ([]manifest.Draft, error) { return aside.buildKustomization(ctx, dir) },
	}
	var objects []manifest.Draft
	for _, path := range p.WithObjects {
		drafts, err := aside.readManifests(reader, filepath.Clean(path))
		// A script may name a path that only its other targets have. Where values or sources depend on it, that is an error.
		if err != nil && !git.IsGap(err) && !p.ExpandHelmReleases && !p.Recursive && p.Generated == "" && ctx.Err() == nil {
			p.outside.findings.Add(objectsUnread(p.redact(err)))
			continue
		}
		if err != nil {
			return nil, err
		}
		if name := p.files.Name(path); len(drafts) == 0 {
			p.outside.findings.Add(finding.New(finding.LookupOffline,
				"%s of --with-objects holds no objects, so lookup finds nothing there", name).As(finding.Warning).
				At(name, 0).WithFix("export the objects again, or drop the path"))
		}
		objects = append(objects, drafts...)
	}
	p.outside.ranPlugin, p.outside.contents = aside.ranPlugin, aside.files.Contents()
	objects, _, err := p.variables().Substitute(objects)
	return objects, err
}

// decryptExport decrypts a file whose objects cannot be decrypted one by one when they are needed:
// the List that kubectl get prints, or a file whose kinds and names are encrypted too.
func (p *pass) decryptExport(name string, data []byte) ([]byte, error) {
	if !secret.IsEncrypted(data) {
		return data, nil
	}
	drafts, err := manifest.Parse(name, data)
	if err == nil && !slices.ContainsFunc(drafts, func(draft manifest.Draft) bool {
		id := draft.ID()
		identity := []string{manifest.GetString(draft.Fields, "apiVersion"), id.Kind, id.Namespace, id.Name}
		return !secret.HasMetadata(draft.Fields) || slices.ContainsFunc(identity, secret.IsCiphertext)
	}) {
		return data, nil
	}
	return p.vault.Open(name, data, secret.AsExport)
}
