package kustomization

import (
	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/workspace"
)

// Step is one generator, transformer or validator. A field of a kustomization
// and the config of the builtin plugin behind that field give the same Action.
type Step struct {
	// Kind is the plugin's kind, such as PatchTransformer.
	Kind   string
	At     Position
	Action Action
	// IsField is true for a field of a kustomization, which gets its field specs
	// from the configurations. A plugin config has its own FieldSpecs.
	IsField    bool
	FieldSpecs types.FsSlice
}

// Action is what a Step does. It is one of the types in this file, Chart, Ksops,
// Program or Patches.
type Action interface{ isAction() }

type action struct{}

func (action) isAction() {}

// Data generates a ConfigMap or a Secret.
type Data struct {
	action
	Kind string
	Args types.SecretArgs
	// Files holds the files and envs of Args, by the paths that it gives.
	Files map[string]workspace.Content
}

// IAMPolicy generates a ServiceAccount for a cloud's workload identity.
type IAMPolicy struct {
	action
	Args types.IAMPolicyGeneratorArgs
}

// Namespace puts objects in a namespace.
type Namespace struct {
	action
	Name      string
	UnsetOnly bool
	Subjects  namespace.RoleBindingSubjectMode
}

// Affix adds a prefix and a suffix to names.
type Affix struct {
	action
	Prefix, Suffix string
}

// Labels adds labels.
type Labels struct {
	action
	types.Label
	// IsCommon is true for commonLabels.
	IsCommon bool
	// StatesVolumeClaims is true if includeVolumeClaimTemplates is written out, even as false.
	StatesVolumeClaims bool
}

// Annotations adds annotations.
type Annotations struct {
	action
	Pairs map[string]string
}

// Replicas sets a workload's number of replicas.
type Replicas struct {
	action
	types.Replica
}

// Images changes image names, tags and digests.
type Images struct {
	action
	List []types.Image
}

// Replacements copies values from one field to others.
type Replacements struct {
	action
	List []Replacement
}

// Replacement is one item of Replacements.
type Replacement struct {
	types.Replacement
	At Position
	// IsInLaterDocument is true after the first document of a file, which is all that kustomize reads.
	IsInLaterDocument bool
}

// ValueAdd adds a value to fields, or to the file paths that they hold.
type ValueAdd struct {
	action
	Value   string
	Targets []ValueTarget
}

// ValueTarget is where ValueAdd puts its value.
type ValueTarget struct {
	Selector         *types.Selector `json:"selector"`
	FieldPath        string          `json:"fieldPath"`
	FilePathPosition int             `json:"filePathPosition"`
}

// Hash adds a hash of its content to the name of each generated object.
type Hash struct{ action }
