package pipeline

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/oci"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// renderToPublish renders a target as its artifact will hold it. A cluster's keeps its HelmReleases, which Flux installs as before.
func (p *Pipeline) renderToPublish(ctx context.Context, command report.Command, t config.Target, outcome *report.Target) (*rendered, error) {
	t.ExpandHelmReleases = t.ExpandHelmReleases && !t.Recursive
	r, err := p.render(ctx, command, t, outcome)
	if err != nil {
		return nil, err
	}
	outcome.Placeholders = nil
	return r.asPublished()
}

// asPublished returns a cluster with its variables left for Flux, and its Kustomizations pointed at the artifact.
func (r *rendered) asPublished() (*rendered, error) {
	if r.Cluster == nil {
		return r, nil
	}
	result, published := *r.Result, *r
	published.Result, result.Trace = &result, r.Cluster.BuiltTrace
	result.Mask, published.sealer.Exposures = result.Mask.Join(r.Mask), result.Exposures
	source := manifest.ID{Group: "source.toolkit.fluxcd.io", Kind: "OCIRepository", Namespace: r.target.FluxNamespace, Name: fluxobjects.NameFor(r.target.Name)}
	if own, exists := r.Set.ByID()[source]; exists {
		return nil, fault.Errorf("the cluster has its own %s (%s), and the artifact's source would have the same name", source, own.Origin).
			At(own.Origin, own.Line).WithFix("give the target another name in %s", config.FileName)
	}
	for _, name := range r.layout().Kustomizations {
		if masked := r.Mask.Text(name); masked != name {
			return nil, fault.Errorf("the Kustomization %s has a secret in its name, which its directory in the artifact would show", masked).WithFix("give it a name without that variable")
		}
	}
	// A Secret that cannot be sealed is reported when the objects are sealed.
	sealed, _ := published.sealer.Plan(r.Cluster.Built)
	switchover := fluxobjects.Switchover{Flux: r.target.Flux, Source: source.Name, Folder: r.layout().Folder, Sealed: sealed}
	result.Set = switchover.Apply(r.Cluster.Built, r.Cluster.Kustomizations)
	return &published, nil
}

func (r *rendered) layout() oci.Layout {
	layout := oci.Layout{Subdir: r.target.Subdir, IsStaged: r.target.Stages}
	for _, k := range r.kustomizations() {
		if k.IsFollowed {
			layout.Kustomizations = append(layout.Kustomizations, k.Name)
		}
	}
	return layout
}

func (r *rendered) kustomizations() []fluxobjects.Kustomization {
	if r.Cluster == nil {
		return nil
	}
	return r.Cluster.Kustomizations
}

// notFollowed marks the objects that are missing only because their Kustomization can no longer be followed. Flux keeps those, or applies others.
func (r *rendered) notFollowed(before *rendered) []verify.SkippedField {
	isUnknown := map[string]bool{}
	for _, k := range r.kustomizations() {
		isUnknown[k.Name] = !k.IsFollowed
	}
	for _, k := range before.kustomizations() {
		if _, exists := isUnknown[k.Name]; !exists {
			isUnknown[k.Name] = isUnknown[k.Parent]
		}
	}
	var marks []verify.SkippedField
	present := r.Set.ByID()
	for _, object := range before.Set {
		if _, ok := present[object.ID]; !ok && isUnknown[object.Owner] {
			marks = append(marks, verify.SkippedField{ID: object.ID})
		}
	}
	return marks
}

// outlives returns a test of whether Flux leaves an object in the cluster when it is removed from the sources.
func (r *rendered) outlives(before *rendered) func(manifest.Object) bool {
	keeps, exists := map[string]bool{}, map[string]bool{}
	for _, k := range r.kustomizations() {
		keeps[k.Name], exists[k.Name] = !k.Prunes, true
	}
	for _, k := range before.kustomizations() {
		if !exists[k.Name] {
			keeps[k.Name] = k.Orphans || keeps[k.Parent]
		}
	}
	return func(object manifest.Object) bool {
		fields := object.Fields()
		// Helm removes an object of a release, whatever Flux prunes.
		return object.Owner != "" && flux.OwnerOf(fields).Name == "" && (keeps[object.Owner] || flux.IsPruneOff(fields))
	}
}

// rootOf returns the objects that switch a cluster over to its artifact: its source, and the root under its existing name.
func (r *rendered) rootOf(consumer fluxobjects.Consumer) (manifest.Set, error) {
	root := r.kustomizations()[0]
	own := slices.DeleteFunc(slices.Clone(r.Set), func(o manifest.Object) bool { return o.Owner != root.Name })
	sealed, err := r.sealer.Plan(own)
	if err != nil {
		return nil, r.Mask.Error(err)
	}
	consumer.KustomizationName, consumer.Subdir, consumer.Sealed = root.ID.Name, r.layout().Folder(root.Name), len(sealed) > 0 || secret.NeedsDecryption(own)
	set, err := consumer.Objects()
	if err == nil && root.Index >= 0 {
		set[1] = fluxobjects.RootToApply(r.Cluster.Built[root.Index], r.Set[root.Index])
	}
	return set, err
}

// reportPlaceholders lists the variables that stay as placeholders. build has no report, so it gets a note.
func (r *rendered) reportPlaceholders(command report.Command) {
	if r.Cluster == nil {
		return
	}
	var notes []finding.Finding
	for _, p := range r.Cluster.Placeholders {
		p.ID, p.Path = r.Mask.ID(p.ID), r.Mask.Path(p.Path)
		r.outcome.Placeholders = append(r.outcome.Placeholders, p)
		notes = append(notes, finding.New(finding.VariableUnknown, "${%s} stays as a placeholder in %s: %s", p.Variable, p.ID, p.Reason).
			About(p.ID).Because(p.Variable).WithFix("give it a value with --substitute, or its object with --with-objects"))
	}
	if command == report.Build {
		r.report(notes...)
	}
}

// reportMovedTop warns of a change that keeps a cluster's paths working only because we guess where its source starts.
func (r *rendered) reportMovedTop(before *rendered) {
	if before.Cluster != nil && r.Cluster.GuessedTop != before.Cluster.GuessedTop {
		r.report(finding.New(finding.SourceGuessed, "the paths of its Kustomizations now start at %s, and at the base they started at %s",
			cmp.Or(r.Cluster.GuessedTop, "the top"), cmp.Or(before.Cluster.GuessedTop, "the top")).As(finding.Warning).WithFix("correct the paths; or if the bootstrap source moves too, allow this finding"))
	}
}

// reportGitIgnored finds the manifests of a cluster that Flux would never see, such as a decrypted copy of a Secret.
func (p *Pipeline) reportGitIgnored(command report.Command, r *rendered) error {
	if r.Cluster == nil {
		return nil
	}
	ignored, err := p.gitIgnored()
	severity := finding.Warning
	if command == report.Push || command == report.Verify && r.target.To != "" {
		severity = finding.Error
	}
	var findings []finding.Finding
	for _, object := range r.Set {
		// A template has no line. Charts are often downloaded into a directory that Git ignores.
		if object.Line > 0 && ignored.Holds(filepath.Join(r.target.Root, object.Origin)) {
			findings = append(findings, finding.New(finding.GitIgnored, "%s is in %s, which Git ignores, so Flux does not apply it from Git", object.ID, object.Origin).
				About(object.ID).At(object.Origin, object.Line).Because(object.Origin).As(severity).WithFix("delete the file, or commit it"))
		}
	}
	r.report(findings...)
	return err
}
