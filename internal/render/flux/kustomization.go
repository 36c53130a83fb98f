package flux

import (
	"cmp"
	"encoding/json"
	"maps"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
)

// Kustomization is a Flux Kustomization of a cluster, with what it applies.
type Kustomization struct {
	ID manifest.ID
	// Definition is the object as the cluster has it. It has no fields for a root that the repository does not define.
	Definition manifest.Draft
	// Parent applies this Kustomization, as its object number Index. A root is its own parent, or has none.
	Parent *Kustomization
	Index  int
	// NotFollowed says why its objects are unknown, or is empty.
	NotFollowed string
	// IsBlocked is true if its source is available, and it still cannot be followed.
	IsBlocked bool

	// Build is its directory as kustomize leaves it, and Objects is the same as Flux applies it.
	Build   *Build
	Objects []manifest.Draft

	spec kustomizev1.KustomizationSpec
	// inherited holds the variables that stayed as placeholders in its own definition.
	inherited unknowns
	variables *postBuild
	findings  finding.List
	err       error
}

// Name returns "namespace/name".
func (k *Kustomization) Name() string { return k.ID.Namespace + "/" + k.ID.Name }

func isKustomization(id manifest.ID) bool {
	return id.Group == kustomizev1.GroupVersion.Group && id.Kind == kustomizev1.KustomizationKind
}

func kustomizationID(namespace, name string) manifest.ID {
	return manifest.ID{Group: kustomizev1.GroupVersion.Group, Kind: kustomizev1.KustomizationKind, Namespace: namespace, Name: name}
}

// specFields lists what affects the objects. The rest is not decoded, since a placeholder in it may not fit its type.
var specFields = []string{
	"sourceRef", "path", "components", "ignoreMissingComponents", "patches", "images", "targetNamespace", "namePrefix", "nameSuffix",
	"buildMetadata", "commonMetadata", "postBuild", "decryption", "dependsOn", "kubeConfig",
}

func (k *Kustomization) decode(fields manifest.Map) error {
	written, spec := manifest.GetMap(fields, "spec"), manifest.Map{}
	for _, name := range specFields {
		spec[name] = written[name]
	}
	if written["patchesStrategicMerge"] != nil || written["patchesJson6902"] != nil {
		return fault.Errorf("Flux has removed patchesStrategicMerge and patchesJson6902").WithFix("move them to spec.patches")
	}
	data, err := json.Marshal(spec)
	if err == nil {
		err = json.Unmarshal(data, &k.spec)
	}
	if err != nil {
		return fault.Errorf("it does not fit Flux's API: %w", err).WithFix("correct the field; a number or Boolean that is meant as text needs quotes")
	}
	return nil
}

func (k *Kustomization) sourceID() manifest.ID {
	ref := k.spec.SourceRef
	return sourceID(ref.Kind, cmp.Or(ref.Namespace, k.ID.Namespace), ref.Name)
}

// isRemote reports whether it applies its objects to another cluster.
func (k *Kustomization) isRemote() bool { return k.spec.KubeConfig != nil }

// Prunes reports whether Flux deletes an object that leaves the Kustomization.
func (k *Kustomization) Prunes() bool {
	return manifest.Get(k.Definition.Fields, "spec", "prune") != false
}

// Orphans reports whether its objects stay when the Kustomization itself is deleted.
func (k *Kustomization) Orphans() bool {
	policy := manifest.GetString(k.Definition.Fields, "spec", "deletionPolicy")
	return policy == kustomizev1.DeletionPolicyOrphan || cmp.Or(policy, kustomizev1.DeletionPolicyMirrorPrune) == kustomizev1.DeletionPolicyMirrorPrune && !k.Prunes()
}

// decrypts takes a root that the repository does not define to have decryption.
func (k *Kustomization) decrypts() bool {
	return k.spec.Decryption != nil || k.Definition.Fields == nil
}

func (k *Kustomization) settings() kustomization.FluxSettings {
	s := k.spec
	settings := kustomization.FluxSettings{
		At:              kustomization.Position{File: k.Definition.Origin, Line: k.Definition.Line},
		TargetNamespace: s.TargetNamespace, NamePrefix: s.NamePrefix, NameSuffix: s.NameSuffix,
		Components: s.Components, IgnoreMissingComponents: s.IgnoreMissingComponents, Patches: changesOf(s.Patches, s.Images),
	}
	for _, option := range s.BuildMetadata {
		settings.BuildMetadata = append(settings.BuildMetadata, string(option))
	}
	return settings
}

// label returns an object with the Kustomization's common metadata, and the labels by which Flux knows its owner.
func (k *Kustomization) label(draft manifest.Draft) manifest.Draft {
	draft.Owner = k.Name()
	if secret.IsCiphertext(draft.ID().Kind) {
		return draft
	}
	draft.Fields = maps.Clone(draft.Fields)
	draft.Fields["metadata"] = manifest.Clone(manifest.GetMap(draft.Fields, "metadata"))
	if common := k.spec.CommonMetadata; common != nil {
		addMetadata(draft, common.Labels, common.Annotations)
	}
	addMetadata(draft, map[string]string{manifest.OwnerNameLabel: k.ID.Name, manifest.OwnerNamespaceLabel: k.ID.Namespace}, nil)
	return draft
}

func addMetadata(draft manifest.Draft, labels, annotations map[string]string) {
	for key, value := range labels {
		manifest.Put(draft.Fields, value, "metadata", "labels", key)
	}
	for key, value := range annotations {
		draft.Annotate(key, value)
	}
}

// finding returns a warning about the Kustomization, at its definition.
func (k *Kustomization) finding(code finding.Code, format string, args ...any) finding.Finding {
	return finding.New(code, "%s "+format, append([]any{k.ID}, args...)...).As(finding.Warning).About(k.ID).At(k.Definition.Origin, k.Definition.Line)
}
