package pipeline

import (
	"cmp"
	"context"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// Flux prints the objects that consume each target's artifact. name, if not
// empty, replaces that of the one target.
func (p *Pipeline) Flux(ctx context.Context, name string, stream io.Writer) report.Run {
	if name != "" && len(p.project.Targets) > 1 {
		return report.Run{Err: fault.Errorf("--name cannot name several targets").WithFix("name one target, or drop --name")}
	}
	sets := make([]manifest.Set, len(p.project.Targets))
	run := p.run(ctx, report.Build, func(ctx context.Context, i int, t config.Target, outcome *report.Target) error {
		if t.Semver != "" || t.Digest != "" {
			t.Tag, t.ImmutableTag = nil, nil
		}
		location, tags, _, err := p.destination(ctx, t)
		switch {
		case err != nil:
			return err
		case t.Recursive && name != "":
			return fault.Errorf("--name cannot name a cluster's source, since push writes that name into the artifact").WithFix("name the target in %s", config.FileName)
		case location.IsLayout:
			return fault.Errorf("Flux cannot read an OCI layout").WithFix("give --to the registry's oci:// address")
		}
		t.Artifact = ""
		r, err := p.renderToPublish(ctx, report.Build, t, outcome)
		if err != nil {
			return err
		}
		sealed, err := r.sealer.Plan(r.Set)
		if err != nil {
			return r.Mask.Error(err)
		}
		t.Digest = cmp.Or(t.Digest, location.Digest)
		consumer := fluxobjects.Consumer{
			Flux: t.Flux, Name: cmp.Or(name, fluxobjects.NameFor(t.Name)), URL: location.URL(), Tag: tags[0], Subdir: t.Subdir,
			Insecure: p.Access.Insecure, Signed: t.SignKey != "", Staged: t.Stages,
			Sealed: len(sealed) > 0 || secret.NeedsDecryption(r.Set) || r.HasPlaceholders && len(t.Recipients) > 0,
		}
		if name == "" && len(t.Name) > validation.LabelValueMaxLength {
			r.report(finding.New(finding.NameShortened, "its name is too long for Flux, and is cut to %s, which another target may get too", consumer.Name).
				WithFix("give it a shorter name in %s, or with --name", config.FileName))
		}
		if t.Recursive {
			sets[i], err = r.rootOf(consumer)
			return err
		}
		sets[i], err = consumer.Objects()
		own := r.Set.ByID()
		for _, object := range sets[i] {
			if _, ok := own[object.ID]; ok && name == "" {
				return fault.Errorf("the target has its own %s, which the printed one would replace", object.ID).WithFix("choose the objects' name with --name")
			}
		}
		return err
	})
	all := slices.Concat(sets...)
	if err := all.CheckUnique(); err != nil && !run.Failed() {
		run.Err = fault.Errorf("two targets would give their Flux objects one name").WithFix("give each a name of its own in lower-case letters, digits and dashes")
	}
	if !run.Failed() && !StopsFlux(run) {
		run.Err = writeStream(stream, all)
	}
	return run
}

// StopsFlux reports whether a cluster cannot be published, so that its new root would take it over wrongly.
func StopsFlux(run report.Run) bool { return run.HasError(finding.NotPortable) }
