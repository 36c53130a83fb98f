package render

import (
	"context"
	"fmt"
	"slices"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// public returns the pass's inputs. A value that also appears in one of them is not treated as a secret.
func (p *pass) public() [][]byte {
	if !p.vault.Used() {
		return nil
	}
	public, lookedUpSecret := p.files.Contents(), false
	for _, release := range p.releases {
		public, lookedUpSecret = append(public, release.Chart.Sources()...), lookedUpSecret || release.LookedUpSecret
	}
	return append(public, p.cluster.public(lookedUpSecret)...)
}

// mask knows the secrets that the pass has met.
func (p *pass) mask() secret.Mask { return p.vault.Mask(p.public()) }

// traceSecrets teaches the result's Mask the values that templates made from secrets.
func (p *pass) traceSecrets(ctx context.Context, result *Result) {
	// A chart that parses a secret may refuse an altered one, and leaves only the search for its text.
	altered, _ := p.newPass(p.renderer.Keys.Altered(p.public())).run(ctx)
	type place struct{ origin, kind string }
	twins := map[place][]manifest.Draft{}
	for _, draft := range altered {
		at := place{draft.Origin, draft.ID().Kind}
		twins[at] = append(twins[at], draft)
	}
	steady := map[string]bool{}
	for _, object := range slices.DeleteFunc(slices.Clone(result.SecondRender), isCRD) {
		manifest.Walk(object.Fields(), func(_ manifest.Path, scalar any) { steady[fmt.Sprint(scalar)] = true })
	}
	for _, object := range result.Set {
		at := place{object.Origin, object.ID.Kind}
		if len(twins[at]) == 0 || isCRD(object) {
			continue
		}
		// An object keeps its twin unless its name is made from a secret.
		i := max(0, slices.IndexFunc(twins[at], func(d manifest.Draft) bool { return d.ID() == object.ID }))
		result.Mask = result.Mask.WithDerived(object.Fields(), twins[at][i].Fields, func(text string) bool { return result.SecondRender != nil && !steady[text] })
		twins[at] = slices.Delete(twins[at], i, i+1)
	}
}

func isCRD(object manifest.Object) bool { return object.ID.IsCRD() }

// varyStandIns renders with other stand-ins, to show what depends on them.
func (p *pass) varyStandIns(ctx context.Context, result *Result) error {
	result.ReleasesWithoutValues = p.releasesWithoutValues
	drafts, err := p.newPass(p.renderer.Keys.Vault(secret.OtherStandIn)).run(ctx)
	if err != nil {
		drafts, err = p.newPass(p.renderer.Keys.Vault(secret.OtherStandInSameBools)).run(ctx)
	}
	if err != nil {
		return fault.Errorf("--no-decrypt cannot tell what depends on the secrets, since the target does not render with other stand-ins: %s", p.mask().Text(err.Error())).
			WithFix("provide the key, or move the value that the chart insists on to a plain values file")
	}
	result.PlaceholderRender, result.HasStandIns = manifest.Finish(drafts), true
	return nil
}
