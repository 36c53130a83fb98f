package check

import (
	"context"

	"gitops-build/internal/catalog"
	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// Pass is what a check sees. Its Phase says which fields are set.
type Pass struct {
	Policy finding.Policy
	// After is what Flux will have applied. Before is what that replaces, or nil if there is no base.
	// A diff that is not strict does not expand a cluster's unchanged HelmReleases, so both then lack their objects.
	Before, After *cluster.Index
	// IsUnchanged reports whether the change leaves alone a unit that has failed on both sides. It may be nil.
	IsUnchanged func(before, after cluster.Gap) bool
	Unit        *cluster.Unit
	Comparison  verify.Comparison
	// Sealed holds the objects as they will be stored in place of Before. It is nil unless they reuse its ciphertext.
	Sealed     manifest.Set
	Export     ExportInput
	Release    ReleaseInput
	Repository RepositoryInput
	// Models, if not nil, spares each phase from building the models of Flux anew.
	Models *reconcile.Models

	ctx context.Context

	findings    finding.List
	unvalidated int
}

// ExportInput describes objects that are about to be stored or published. It is empty for a diff, which only prints.
type ExportInput struct {
	// WillSeal holds the objects that sealing encrypts.
	WillSeal map[manifest.ID]bool
	// Refusals lists why a push would fail, if this is not one.
	Refusals []error
	// Tags lists the tags to set. CommitTag is an immutable one that names a commit, as the user wrote it, or "".
	Tags      []string
	CommitTag string
	// IsDirty is true if the work tree has changes that this commit lacks.
	IsDirty bool
}

// ReleaseInput describes the artifact that tags will point at.
type ReleaseInput struct {
	// IsPacked is true if it was made in this run.
	IsPacked bool
	// Subdir is the directory of its objects: "." for the top, or "" if another tool has packed it.
	Subdir string
	// Moves lists the tags that point at another artifact now.
	Moves []TagMove
}

// TagMove is a tag, and the Subdir of the artifact that it points at now.
type TagMove struct {
	Tag, Subdir string
	// LosesSignature is true if that artifact is signed and the new one is not.
	LosesSignature bool
	// SignatureErr says why that is not known.
	SignatureErr error
}

// RepositoryInput is what lies around a target.
type RepositoryInput struct {
	// Schemas keeps the CRDs that are compiled, for all targets of a run.
	Schemas *validate.Schemas
	// Catalog has the target's schema locations. It is nil if there are none.
	Catalog *catalog.Catalog
	// CRDs holds those of all the run's targets, and EarlierCRDs those at their base.
	CRDs, EarlierCRDs manifest.Set
	// Targets gives the State of each target, and renders those that were skipped.
	Targets func() []*cluster.State
	// Gained holds the objects that the change adds to a plain target, as validate.NeedOf gives them.
	Gained map[manifest.ID]bool
	// Unread holds a finding for each path of --with-objects that could not be read.
	Unread finding.List
	// Bootstraps returns a file of another tool that installs something in a namespace before Flux starts, or "".
	Bootstraps func(namespace string) string
	// ReadFile reads one of After's files. GitIgnored tells which paths Git ignores.
	ReadFile   func(name string) ([]byte, error)
	GitIgnored func() (git.Ignored, error)
}

// Report adds findings to the result, except for those that are Off.
func (p *Pass) Report(findings ...finding.Finding) {
	for _, f := range findings {
		if f.Severity != finding.Off {
			p.findings = append(p.findings, f)
		}
	}
}

// Mask hides the secrets of both sides.
func (p *Pass) Mask() secret.Mask {
	if p.Before == nil {
		return p.After.Mask
	}
	return p.After.Mask.Join(p.Before.Mask)
}

// aboutUnit returns a finding whose message starts with a unit, and which lies at that unit's definition.
func aboutUnit(unit *cluster.Unit, code finding.Code, format string, args ...any) finding.Finding {
	return finding.New(code, "%s "+format, append([]any{unit.ID}, args...)...).
		About(unit.ID).At(unit.Definition.Origin, unit.Definition.Line)
}
