package validate

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// bootstrapName is that of the source which flux bootstrap and the Flux Operator make.
const bootstrapName = "flux-system"

// referFromFlux notes what one of Flux's objects reads. It goes by the fields, since a CRD may be available
// in place of the Go type.
func (in *inspection) referFromFlux() {
	spec := manifest.GetMap(in.fields, "spec")
	a := at{in, field.NewPath("spec")}
	if in.id.GroupKind() == manifest.ResourceSetKind {
		referFromResourceSet(a, spec)
	}
	in.referToOriginal()
	if !isFlux(in.id.Group) {
		return
	}
	for _, name := range []string{"secretRef", "certSecretRef", "verify.secretRef", "kubeConfig.secretRef"} {
		credentials := manifest.GetString(spec, append(strings.Split(name, "."), "name")...)
		a.in(name).refer("name", reference{kind: "Secret", name: credentials, isForFlux: true, isOftenOutside: true})
	}
	switch in.id.Kind {
	case "HelmChart", "ImageUpdateAutomation":
		source := fluxReference(manifest.GetMap(spec, "sourceRef"))
		source.needsBase = true
		a.in("sourceRef").refer("name", source)
	case "HelmRelease":
		referFromRelease(a, spec)
		referToAccount(a, spec)
	case "Kustomization":
		referFromKustomization(a, spec)
		referToAccount(a, spec)
	}
}

func fluxReference(ref manifest.Map) reference {
	return reference{
		kind: manifest.GetString(ref, "kind"), namespace: manifest.GetString(ref, "namespace"),
		name: manifest.GetString(ref, "name"), optional: new(ref["optional"] == true), isForFlux: true,
	}
}

func referFromRelease(a at, spec manifest.Map) {
	for _, name := range []string{"chartRef", "chart.spec.sourceRef"} {
		source := fluxReference(manifest.GetMap(spec, strings.Split(name, ".")...))
		// An ExternalArtifact, and often the bootstrap source, is made in the cluster.
		source.needsBase = source.kind == "ExternalArtifact" || source.name == bootstrapName
		a.in(name).refer("name", source)
	}
	for i, ref := range manifest.GetMaps(spec, "valuesFrom") {
		values := fluxReference(ref)
		values.key = cmp.Or(manifest.GetString(ref, "valuesKey"), "values.yaml")
		a.in("valuesFrom").item(i).refer("name", values)
	}
	for i, ref := range manifest.GetMaps(spec, "dependsOn") {
		dependency := fluxReference(ref)
		dependency.kind = "HelmRelease"
		dependency.needsBase = true
		a.in("dependsOn").item(i).refer("name", dependency)
	}
}

func referFromKustomization(a at, spec manifest.Map) {
	source := fluxReference(manifest.GetMap(spec, "sourceRef"))
	source.needsBase = true
	a.in("sourceRef").refer("name", source)
	key := manifest.GetString(spec, "decryption", "secretRef", "name")
	a.refer("decryption.secretRef.name", reference{kind: "Secret", name: key, isForFlux: true, isOftenOutside: true})
	for i, ref := range manifest.GetMaps(spec, "postBuild", "substituteFrom") {
		variables := fluxReference(ref)
		variables.needsBase = true
		a.in("postBuild.substituteFrom").item(i).refer("name", variables)
	}
	for i, ref := range manifest.GetMaps(spec, "healthChecks") {
		checked := fluxReference(ref)
		group := manifest.IDOf(ref).Group
		// Without a namespace, it can at best mean the Kustomization's own.
		isKnownKind := isFlux(group) || kubeapi.IsBuiltIn(group)
		isNamespaced := isKnownKind && manifest.Scopes{}.Namespaced(manifest.ID{Group: group, Kind: checked.kind})
		checked.isExact = checked.namespace != "" || !isNamespaced
		checked.needsBase = true
		checked.isForFlux = isFlux(group)
		// With wait, Flux ignores the list.
		checked.optional = new(spec["wait"] == true || !isProvider(manifest.ID{Group: group, Kind: checked.kind}))
		// Operators install their own CRDs, and make resources of their own kinds.
		checked.isOftenOutside = checked.kind == crdKind || !isKnownKind
		a.in("healthChecks").item(i).refer("name", checked)
	}
}

func referFromResourceSet(a at, spec manifest.Map) {
	referToAccount(a, spec)
	for i, ref := range manifest.GetMaps(spec, "inputsFrom") {
		provider := reference{kind: "ResourceSetInputProvider", name: manifest.GetString(ref, "name"), isForFlux: true}
		provider.needsBase = true
		a.in("inputsFrom").item(i).refer("name", provider)
	}
	for i, ref := range manifest.GetMaps(spec, "dependsOn") {
		dependency := fluxReference(ref)
		dependency.isExact = true
		dependency.needsBase = true
		group := manifest.IDOf(ref).Group
		dependency.isOftenOutside = !isFlux(group) && group != manifest.OperatorGroup
		a.in("dependsOn").item(i).refer("name", dependency)
	}
}

// referToOriginal notes the ConfigMap or Secret that a ResourceSet copies into an object.
func (in *inspection) referToOriginal() {
	const key = manifest.OperatorPrefix + "copyFrom"
	original := manifest.GetString(in.fields, "metadata", "annotations", key)
	if namespace, name, isCopy := strings.Cut(original, "/"); isCopy {
		original := reference{kind: in.id.Kind, namespace: namespace, name: name, isForFlux: true, needsBase: true}
		original.isOftenOutside = in.id.Kind == "Secret"
		at{in, field.NewPath("metadata")}.refer("annotations", original)
	}
}

// referToAccount notes the account that Flux applies as, unless that is in another cluster.
func referToAccount(a at, spec manifest.Map) {
	if spec["kubeConfig"] == nil {
		name := manifest.GetString(spec, "serviceAccountName")
		a.refer("serviceAccountName", reference{kind: "ServiceAccount", name: name, needsBase: true})
	}
}
