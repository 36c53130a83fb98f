package render

import (
	"context"
	"errors"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// public returns what the pass's sources and settings show to anyone.
func (p *pass) public() secret.Public {
	public := secret.Public{
		Files: p.files.Contents(),
		Names: []string{p.Name, p.DisplayPath, p.Namespace, p.ReleaseName, p.TargetNamespace, p.DefaultNamespace},
	}
	for path := range p.files.Touched() {
		// A path that is missing may have been made from a secret.
		if !disk.IsMissing(path) {
			public.Names = append(public.Names, disk.Rel(p.Root, path))
		}
	}
	lookedUpSecret := false
	isListed := map[string]bool{}
	for _, release := range p.releases {
		if digest := release.Chart.DigestWithSubcharts(); !isListed[digest] {
			isListed[digest] = true
			public.Files = append(public.Files, release.Chart.Sources()...)
		}
		lookedUpSecret = lookedUpSecret || release.LookedUpSecret
	}
	public.Files = append(public.Files, p.outside.public(lookedUpSecret)...)
	return public
}

// redact returns an error of the pass without the secrets that it has met.
func (p *pass) redact(err error) error {
	if err == nil {
		return nil
	}
	return p.maskFor(err).Error(err)
}

// maskFor returns the mask for some errors. The names of their files are public.
func (p *pass) maskFor(errs ...error) secret.Mask {
	var public secret.Public
	// Without a secret, it does not matter what is public.
	if p.vault.Used() || p.vault.HasPlainSecrets() {
		public = p.public()
	}
	for _, err := range errs {
		file, _ := fault.Position(err)
		public.Names = append(public.Names, file)
	}
	return p.vault.Mask(public)
}

// traceSecrets finds where the pass's secrets went. choose picks the objects to search, from a pass and its result.
func (p *pass) traceSecrets(
	ctx context.Context, objects manifest.Batch, choose func(*pass, manifest.Batch) []manifest.Draft,
) (secret.Trace, error) {
	if !p.vault.Used() {
		return secret.Trace{}, nil
	}
	var runaway error
	drafts := choose(p, objects)
	trace := p.vault.Trace(drafts, p.public(), len(p.Recipients) > 0, func(vault *secret.Vault) ([]manifest.Draft, error) {
		other := p.newPass(vault)
		other.helm.Generated = p.helm.Generated
		others, err := other.run(ctx)
		if errors.Is(err, helm.ErrRunaway) {
			runaway = err
		}
		if err != nil {
			return nil, err
		}
		return choose(other, others), nil
	})
	return trace, runaway
}

// substitute replaces variables as Flux does. A secret with a $ in it changes too.
func (p *pass) substitute(drafts []manifest.Draft) ([]manifest.Draft, error) {
	variables := p.variables()
	before := slices.Clone(drafts)
	drafts, findings, err := variables.Substitute(drafts)
	if err != nil || len(variables) == 0 {
		return drafts, err
	}
	p.report(findings)
	for i, draft := range before {
		p.vault.Follow(draft.Fields, drafts[i].Fields, func(fields any) any {
			if other, _, err := variables.Substitute([]manifest.Draft{{Fields: fields.(manifest.Map)}}); err == nil {
				return other[0].Fields
			}
			return nil
		})
	}
	return drafts, nil
}

// varyPlaceholders renders with other placeholders, to show what depends on them.
func (p *pass) varyPlaceholders(ctx context.Context, result *result) error {
	objects, err := p.newPass(p.renderer.Keys.Vault(secret.OtherPlaceholder)).run(ctx)
	if err != nil {
		objects, err = p.newPass(p.renderer.Keys.Vault(secret.OtherPlaceholderSameBools)).run(ctx)
	}
	if err != nil {
		return fault.Errorf("--no-decrypt cannot tell what depends on the secrets, since the target does not render with other placeholders: %s", p.redact(err).Error()).
			WithFix("provide the key, or move the value that the chart requires to a plain values file")
	}
	result.PlaceholderRender = objects.Set()
	result.HasPlaceholders = true
	return nil
}

// blameEncryptedPatch adds to an error about the objects that a patch could not be decrypted, which is its likely cause.
func (p *pass) blameEncryptedPatch(err error) error {
	for _, note := range p.findings {
		if note.Code == finding.PatchEncrypted && errors.Is(err, secret.ErrUnopenable) {
			return fault.Errorf("%s; as a result, %s", note.Message, err.Error()).At(note.File, note.Line).WithFix("%s", note.Fix)
		}
	}
	return err
}

// exposesPatch reports whether a target that is published or committed would show a value of an encrypted patch, although it is sealed as asked.
func exposesPatch(t config.Target, result *result) bool {
	exposures := result.Exposures
	if t.Recursive && t.Manifests == "" {
		exposures = result.BuiltTrace.Exposures
	}
	isSealed := len(t.Recipients) > 0
	return (t.To != "" || t.Manifests != "" || isSealed) &&
		slices.ContainsFunc(exposures, func(e secret.Exposure) bool { return e.Source.IsPatch && (!isSealed || !e.IsSealable()) })
}
