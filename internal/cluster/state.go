// Package cluster is the model of what Flux will have applied: a State, its Units, the Gaps in what is known, and an
// Index over them. It is plain data. It does no I/O, and has none of Helm's or Flux's types.
package cluster

import (
	"iter"
	"slices"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// State is what one target puts in a cluster. Nothing changes a State once it is returned.
type State struct {
	// Units has the root first, and each parent before its children.
	// A plain target has one, and one for each stage.
	Units []*Unit
	// Objects holds all that the units apply, in the order in which build prints it.
	Objects manifest.Set
	// Replaced holds the HelmReleases whose objects have taken their place in Objects.
	Replaced manifest.Set
	// Outside holds the objects of --with-objects, if they have been needed.
	Outside manifest.Set
	Gaps    []Gap
	// Findings holds what was seen while rendering, except for what a Unit holds.
	Findings finding.List

	Settings  Settings
	Bootstrap Bootstrap
	Origin    Origin
	Kinds     Kinds

	// Trace says where the decrypted values are in Objects. All that is reported about a State goes through its Mask.
	secret.Trace
	// BuiltTrace says the same of the units' Built objects.
	BuiltTrace secret.Trace

	// Unstable lists the fields that differ from one render to the next.
	Unstable []verify.SkippedField
	// HasPlaceholders is true if made-up values stand for encrypted ones. PlaceholderRender then holds the objects
	// with other made-up values, and Unchecked lists the fields that differ in it.
	HasPlaceholders   bool
	PlaceholderRender manifest.Set
	Unchecked         []verify.SkippedField
}

// Settings is what the user says of the cluster that a target goes to.
type Settings struct {
	// KubeVersion is "" if the user has not given one. APIVersions lists more APIs that the cluster serves.
	KubeVersion string
	APIVersions []string
	// FluxVersion is "" unless the user overrides the version that the cluster states.
	FluxVersion string
	// TargetNamespace is the one that Flux puts every object in, or "". FluxNamespace is the one that Flux runs in.
	TargetNamespace, FluxNamespace string
	// IsPublished is true if Flux reads the objects from an artifact, and so builds nothing from Git.
	IsPublished bool
	// VerifiesArtifact is true if Flux checks the signature of that artifact.
	VerifiesArtifact bool
	// CommitsReleases is true if the objects of expanded HelmReleases are also kept as manifests in the repository.
	CommitsReleases bool
	// InspectsReleases is true if HelmReleases are expanded only to be looked at. Flux still gets them as they are.
	InspectsReleases bool
	// KeepsRemoved is true if the Kustomization that applies a plain target or an artifact does not prune.
	KeepsRemoved bool
	// LocalSources lists the sources whose files the user has given, as KIND/NAMESPACE/NAME.
	LocalSources []string
}

// Bootstrap describes where Flux starts. It is zero unless the root unit is a Kustomization.
type Bootstrap struct {
	// Source is "namespace/name" of the source that Flux is bootstrapped on.
	// IsGit is true if that is known to be a GitRepository.
	Source string
	IsGit  bool
	// GuessedTop is the subdirectory at which that source is assumed to start, or "".
	GuessedTop string
	// StrayRoot is the root as the target's directory defines it, if its path leads to another directory.
	StrayRoot *Unit
	// IsSynced is true if a FluxInstance defines the root, or the stray one.
	IsSynced bool
	Sync     Sync
}

// Sync is what the sync of a FluxInstance makes.
type Sync struct {
	// Objects holds the source and the root Kustomization, with the instance's patches.
	Objects manifest.Set
	// PatchFailure says why those patches do not apply, or is "".
	PatchFailure string
	// IsForeign is true if neither its URL nor its path is that of the target.
	IsForeign bool
}

// SourceKind is what a target is.
type SourceKind string

// The kinds of target.
const (
	FromKustomization SourceKind = "kustomization"
	FromChart         SourceKind = "chart"
	FromManifests     SourceKind = "manifests"
	// FromArtifact is a target that is published. It is pulled, and not rendered.
	FromArtifact SourceKind = "artifact"
)

// Origin tells what a State was made from.
type Origin struct {
	Kind SourceKind
	// Root is the directory from which Files, and the origins of objects, are given.
	Root string `json:"-"`
	// Files lists the files that were read.
	Files  []string
	Charts []Chart
	// Pins lists what was downloaded.
	Pins lock.Pins
	// Releases holds a digest of the chart and the values of each release.
	Releases []string
	// Prefixes lists what the releases put before the names of their objects.
	Prefixes []string
	// Hints names the values that decide unstable fields.
	Hints []Hint
}

// Chart identifies a chart that was rendered.
type Chart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

// Hint says that a template prints the chart's Value under Key.
type Hint struct {
	Template, Key, Value string
}

// Kinds is what the CRDs of a State define. An entry has only a group and a kind.
type Kinds struct {
	// Defined lists the kinds whose CRDs are among the objects.
	Defined []manifest.ID
	// ClusterScoped lists the kinds without a namespace, whether or not their CRDs are among the objects.
	ClusterScoped []manifest.ID
	// OmittedCRDs holds the text of the charts' CRDs that are left out, if an object is of their kind.
	OmittedCRDs [][]byte `json:"-"`
}

// Root returns the first unit.
func (s *State) Root() *Unit { return s.Units[0] }

// Installed returns the HelmReleases that Flux applies, although Objects has their own objects in their place.
func (s *State) Installed() manifest.Set {
	if !s.Settings.InspectsReleases {
		return nil
	}
	return s.Replaced
}

// All yields the objects, the HelmReleases that they come from, and the objects outside.
func (s *State) All() iter.Seq[manifest.Object] {
	return func(yield func(manifest.Object) bool) {
		for _, set := range []manifest.Set{s.Objects, s.Installed(), s.Outside} {
			for _, object := range set {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// Built returns the objects of all units before Flux replaces their variables.
func (s *State) Built() manifest.Set {
	var built manifest.Set
	for _, unit := range s.Units {
		built = append(built, unit.Built...)
	}
	return built
}

// HasFetchedUnit reports whether a unit's source was downloaded, or has failed to be.
func (s *State) HasFetchedUnit() bool {
	isFetched := func(unit *Unit) bool { return unit.Source.IsFetched }
	isUnavailable := func(gap Gap) bool { return gap.Unit != nil && fault.IsUnavailable(gap.Err) }
	return slices.ContainsFunc(s.Units, isFetched) || slices.ContainsFunc(s.Gaps, isUnavailable)
}

// IsPublished reports whether Flux reads a unit's objects from the target's artifact.
func (s *State) IsPublished(unit *Unit) bool { return s.Settings.IsPublished && !unit.StaysOnSource }

// UnitsOf returns the units of one kind.
func (s *State) UnitsOf(kind UnitKind) []*Unit {
	return slices.DeleteFunc(slices.Clone(s.Units), func(unit *Unit) bool { return unit.Kind != kind })
}

// WithOutside returns a copy of the State that has other objects beside its own.
func (s *State) WithOutside(outside manifest.Set) *State {
	copied := *s
	copied.Outside = outside
	return &copied
}

// Stored returns the State of objects that were read back from an artifact or from files.
func Stored(objects manifest.Set, mask secret.Mask, settings Settings) *State {
	return &State{
		Units: UnitsByOwner(Artifact, objects), Objects: objects, Settings: settings,
		Origin: Origin{Kind: FromArtifact}, Trace: secret.Trace{Mask: mask},
	}
}

// AsStored returns a copy of the State that has the objects of its artifact in place of its own.
// An artifact does not tell how Flux applies them, so the copy has no Kustomization among its units.
func (s *State) AsStored(objects manifest.Set, trace secret.Trace) *State {
	stored := *s
	stored.Units = UnitsByOwner(Artifact, objects)
	stored.Objects = objects
	stored.Settings.InspectsReleases = false
	stored.Gaps = s.GapsOf(MissingValues)
	stored.Bootstrap = Bootstrap{}
	stored.Trace = trace
	stored.Mask = trace.Mask.Join(s.Mask)
	return &stored
}
