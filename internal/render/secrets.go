package render

import (
	"context"
	"fmt"
	"slices"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// public returns the job's inputs. What they show is no secret.
func (j *job) public() [][]byte {
	if !j.env.Vault.Used() {
		return nil
	}
	public := j.env.Files.Contents()
	for _, c := range j.env.Summary().Charts {
		public = append(public, c.Sources()...)
	}
	return public
}

// mask knows the secrets that the job has met.
func (j *job) mask() secret.Mask { return j.env.Vault.Mask(j.public()) }

// draftsWith renders the job's target once more, with other secrets.
func (r Renderer) draftsWith(ctx context.Context, j *job, vault *secret.Vault) ([]manifest.Draft, error) {
	other := r.newJob(j.Target, vault)
	other.expander = j.expander
	return other.pass(ctx, other.env.Quiet())
}

// traceSecrets teaches the result's Mask the values that templates made from secrets.
func (r Renderer) traceSecrets(ctx context.Context, j *job, result *Result) {
	// A chart that parses a secret may refuse an altered one, and leaves only the search for its text.
	altered, _ := r.draftsWith(ctx, j, r.Keys.Altered(j.public()))
	type place struct{ origin, kind string }
	twins := map[place][]manifest.Draft{}
	for _, draft := range altered {
		at := place{draft.Origin, draft.ID().Kind}
		twins[at] = append(twins[at], draft)
	}
	steady := map[string]bool{}
	for _, object := range slices.DeleteFunc(slices.Clone(result.Again), isCRD) {
		manifest.Walk(object.Fields(), func(_ manifest.Path, scalar any) { steady[fmt.Sprint(scalar)] = true })
	}
	for _, object := range result.Set {
		at := place{object.Origin, object.ID.Kind}
		if len(twins[at]) == 0 || isCRD(object) {
			continue
		}
		// An object keeps its twin unless its name is made from a secret.
		i := max(0, slices.IndexFunc(twins[at], func(d manifest.Draft) bool { return d.ID() == object.ID }))
		result.Mask = result.Mask.WithDerived(object.Fields(), twins[at][i].Fields, func(text string) bool { return result.Again != nil && !steady[text] })
		twins[at] = slices.Delete(twins[at], i, i+1)
	}
}

func isCRD(object manifest.Object) bool { return object.ID.IsCRD() }

// varyStandIns renders with other stand-ins, to show what depends on them.
func (r Renderer) varyStandIns(ctx context.Context, j *job, result *Result) error {
	result.Blind = slices.Clone(j.expander.Blind)
	drafts, err := r.draftsWith(ctx, j, r.Keys.Vault(secret.OtherStandIn))
	if err != nil {
		drafts, err = r.draftsWith(ctx, j, r.Keys.Vault(secret.OtherStandInSameBools))
	}
	if err != nil {
		return fault.Errorf("--no-decrypt cannot tell what depends on the secrets, since the target does not render with other stand-ins: %s", j.mask().Text(err.Error())).
			WithFix("provide the key, or move the value that the chart insists on to a plain values file")
	}
	result.Other, result.HasStandIns = manifest.Finish(drafts), true
	return nil
}
