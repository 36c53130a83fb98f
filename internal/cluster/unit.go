package cluster

import (
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// UnitKind says what applies a unit's objects.
type UnitKind string

// The kinds of unit.
const (
	// Target is a plain target. A Flux Kustomization that is not known here applies its objects.
	Target UnitKind = "target"
	// Artifact is the same for objects that are stored already.
	Artifact UnitKind = "artifact"
	// Stage is the part of a target or an artifact that is applied before, with or after the others.
	Stage UnitKind = "stage"
	// Directory is the part of a stored cluster that one Kustomization applies.
	Directory     UnitKind = "directory"
	Kustomization UnitKind = "Kustomization"
	HelmRelease   UnitKind = "HelmRelease"
	ResourceSet   UnitKind = "ResourceSet"
)

// Unit is whatever applies objects.
type Unit struct {
	Kind UnitKind
	// Name is the Owner of the unit's objects: as manifest.OwnerOf gives it, or a stage.
	// A HelmRelease's have that of its parent.
	Name string
	// ID and Definition are those of the object that defines the unit, if it is of one of Flux's kinds.
	// A root that the repository does not define has only an ID.
	ID         manifest.ID
	Definition manifest.Object
	// Parent applies the definition, as its object number Position. A root has no parent, or is its own descendant.
	Parent   *Unit
	Position int
	// AppliedBy names each unit that applies the definition.
	AppliedBy []string
	// StaysOnSource is true if a cluster's artifact cannot hold the unit's objects. That is so unless it is a
	// Kustomization that reads this repository, and so are all the units above it.
	StaysOnSource bool
	// IsCacheable is true if it is certain that no decrypted or generated value has gone into the objects.
	IsCacheable bool

	Source    Source
	DependsOn []Reference
	Policy    Policy
	Build     Build
	// Chart is zero unless the unit is a HelmRelease.
	Chart ReleaseChart

	// Applied holds the unit's objects as Flux applies them. Built holds the same before Flux replaces their
	// variables, which is what push publishes. Only a Kustomization of a published target has it, and a
	// target with stages, whose Built objects are those before the split.
	Applied, Built manifest.Set
}

// IsDefined reports whether the repository holds the unit's definition.
func (u *Unit) IsDefined() bool { return u.Definition.YAML != nil }

// IsInOtherCluster reports whether the definition is applied to another cluster, whose Flux then reconciles it.
func (u *Unit) IsInOtherCluster() bool { return u.Parent != nil && u.Parent.Policy.IsRemote }

// Reference is an object that a unit's definition names.
type Reference struct {
	ID manifest.ID
	// HasUnknownVariable is true if the name holds a variable whose value is not known.
	HasUnknownVariable bool
}

// Source says where a unit's files come from.
type Source struct {
	ID   manifest.ID
	Path string
	// IsOfOtherKind is true if the cluster's source of that name is of another kind than ID says.
	IsOfOtherKind bool
	// IsMissing is true if the generator that should make it does not.
	IsMissing bool
	// IsFetched is true if the unit was built from files that were downloaded. IsDownloadable is true if it would be
	// under --fetch-sources.
	IsFetched, IsDownloadable bool
	// Request changes with the address, the ref, and whatever else says which files the source has.
	// For a unit that has failed, it also changes with the variables.
	Request string
	// LacksPath is true if the source is available, and does not have the path.
	LacksPath bool
	// PathIsRoot is true if the path, taken within the bootstrap source, is the directory that Flux starts from.
	PathIsRoot bool
}

// ReleaseChart describes the chart of a HelmRelease.
type ReleaseChart struct {
	Name, Version string
	// Digest changes with the chart's templates, defaults, CRDs and subcharts.
	Digest string
	// NeedsNewVersion is true if the chart is in Git, and Flux builds it again only when its version changes.
	NeedsNewVersion bool
	// ProbedAPIs lists the custom APIs that it looks for in .Capabilities, and so may do without.
	ProbedAPIs []string
}

// Policy says how Flux applies a unit's objects.
type Policy struct {
	// Prunes is true if Flux deletes an object that leaves the unit, and Orphans if the objects outlive the unit.
	Prunes, Orphans bool
	// Forces is true if Flux deletes and recreates an object that it cannot change in place.
	Forces bool
	// IsSuspended is true if Flux does not reconcile the unit at present.
	IsSuspended                 bool
	HasDecryption, HasPostBuild bool
	TargetNamespace             string
	// IsRemote is true if the objects go to another cluster.
	IsRemote bool
}

// Build is what was seen while a unit's directory was built.
type Build struct {
	Findings finding.List
	// BeyondFlux lists the steps that Flux would refuse to run.
	BeyondFlux []Step
	// DecryptedFiles names the encrypted files that went into the objects, and EncryptedFiles those of the objects
	// that are still encrypted.
	DecryptedFiles, EncryptedFiles []string
	// EncryptedByComment names the files of the objects in which comments say what is encrypted.
	EncryptedByComment []string
	// RemoteBase is the place of a base in another Git repository, or "".
	RemoteBase string
	// UnsetVariables lists the variables that have neither a value nor a default.
	UnsetVariables []Use
	// UnknownSetting names a variable in the unit's patches, images or names whose value is not known, or is "".
	UnknownSetting string
}

// Step is a chart or a plugin of a kustomization.
type Step struct {
	Kind string
	// Place is File and Line as messages give them.
	Place, File string
	Line        int
}

// Use is the first object that uses a variable.
type Use struct {
	Variable string
	ID       manifest.ID
	File     string
	Line     int
}

// UnitsByOwner returns a root that applies all the objects, and a child for each stage or directory that they name.
func UnitsByOwner(root UnitKind, objects manifest.Set) []*Unit {
	units := []*Unit{{Kind: root, Applied: objects}}
	byName := map[string]*Unit{}
	for _, object := range objects {
		if object.Owner == "" {
			continue
		}
		unit := byName[object.Owner]
		if unit == nil {
			unit = &Unit{Kind: Directory, Name: object.Owner, Parent: units[0]}
			if manifest.IsStage(object.Owner) {
				unit.Kind = Stage
			}
			byName[unit.Name] = unit
			units = append(units, unit)
		}
		unit.Applied = append(unit.Applied, object)
	}
	return units
}
