package fluxinstall

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"gitops-build/internal/manifest"
)

// Instance is a FluxInstance.
type Instance struct {
	// Holder is the FluxInstance itself, or the HelmRelease whose values hold it.
	Holder    manifest.ID
	Namespace string
	Spec      manifest.Map
	// IsPartial is true if some of those values cannot be read.
	IsPartial bool
}

// instanceChart is the name of the chart whose only object is a FluxInstance.
const instanceChart = "flux-instance"

// findInstance prefers the HelmRelease, so that the result is the same whether or not that is expanded.
func findInstance(c Cluster) *Instance {
	var partial *Instance
	for _, id := range c.Holders {
		instance := instanceInValues(c, id)
		if instance != nil && !instance.IsPartial {
			return instance
		}
		partial = cmp.Or(partial, instance)
	}
	for _, id := range c.Holders {
		if id.GroupKind() != manifest.FluxInstanceKind {
			continue
		}
		if fields := c.Find(id); fields != nil {
			namespace := cmp.Or(id.Namespace, c.Namespace)
			return &Instance{Holder: id, Namespace: namespace, Spec: manifest.GetMap(fields, "spec")}
		}
	}
	return partial
}

// instanceInValues returns nil for a HelmRelease of another chart, or for another cluster.
func instanceInValues(c Cluster, id manifest.ID) *Instance {
	if id.Kind != "HelmRelease" || id.Namespace != c.Namespace && !strings.Contains(id.Name, "flux") {
		return nil
	}
	spec := manifest.GetMap(c.Find(id), "spec")
	if chartName(c, id, spec) != instanceChart || spec["kubeConfig"] != nil {
		return nil
	}
	instance := &Instance{Holder: id, Namespace: cmp.Or(manifest.GetString(spec, "targetNamespace"), id.Namespace)}
	values := manifest.Map{}
	for _, ref := range manifest.GetMaps(spec, "valuesFrom") {
		source := manifest.ID{Kind: "ConfigMap", Namespace: id.Namespace, Name: manifest.GetString(ref, "name")}
		key := cmp.Or(manifest.GetString(ref, "valuesKey"), "values.yaml")
		more, err := manifest.DecodeMap([]byte(manifest.GetString(c.Find(source), "data", key)))
		if err != nil || len(more) == 0 || ref["kind"] != source.Kind || ref["targetPath"] != nil {
			instance.IsPartial = true
			continue
		}
		values = manifest.Merge(values, more)
	}
	instance.Spec = manifest.GetMap(manifest.Merge(values, manifest.GetMap(spec, "values")), "instance")
	if !instance.IsPartial {
		defaults := manifest.Map{
			"distribution": manifest.Map{"version": "2.x"},
			"sync":         manifest.Map{"kind": "GitRepository"},
		}
		instance.Spec = manifest.Merge(defaults, instance.Spec)
	}
	return instance
}

func chartName(c Cluster, release manifest.ID, spec manifest.Map) string {
	chart := manifest.GetMap(spec, "chart", "spec")
	if ref := manifest.GetMap(spec, "chartRef"); ref != nil {
		chart = manifest.GetMap(c.Find(manifest.ID{
			Group: "source.toolkit.fluxcd.io", Kind: manifest.GetString(ref, "kind"),
			Namespace: cmp.Or(manifest.GetString(ref, "namespace"), release.Namespace),
			Name:      manifest.GetString(ref, "name"),
		}), "spec")
	}
	return path.Base(cmp.Or(manifest.GetString(chart, "chart"), manifest.GetString(chart, "url")))
}

// Patches returns the patches that the operator applies to all that it makes.
func (i *Instance) Patches() []manifest.Map { return manifest.GetMaps(i.Spec, "kustomize", "patches") }

// PatchesPath returns the field of the Holder that lists the patches.
func (i *Instance) PatchesPath() []string {
	if i.Holder.Group == manifest.OperatorGroup {
		return []string{"spec", "kustomize", "patches"}
	}
	return []string{"spec", "values", "instance", "kustomize", "patches"}
}

// argumentsOf returns the arguments that the operator gives a controller, as far as they matter here. i may be nil.
func (i *Instance) argumentsOf(controller string) []any {
	if i == nil {
		return nil
	}
	var arguments []any
	if settings := manifest.GetMap(i.Spec, "cluster"); settings["multitenant"] == true {
		account := cmp.Or(manifest.GetString(settings, "tenantDefaultServiceAccount"), "default")
		arguments = []any{"--no-cross-namespace-refs", "--no-remote-bases", "--default-service-account=" + account}
	}
	if slices.Contains(manifest.GetList(i.Spec, "components"), "source-watcher") {
		arguments = append(arguments, "--feature-gates=ExternalArtifact=true")
	}
	for _, patch := range i.Patches() {
		arguments = append(arguments, argumentsInPatch(patch, controller)...)
	}
	return arguments
}

// argumentsInPatch returns the arguments that a JSON patch or a strategic merge patch gives a controller.
func argumentsInPatch(patch manifest.Map, controller string) []any {
	documents, err := manifest.Document{Text: []byte(manifest.GetString(patch, "patch"))}.Decode()
	if err != nil || len(documents) != 1 {
		return nil
	}
	strategic, _ := documents[0].(manifest.Map)
	target := manifest.GetMap(patch, "target")
	if target == nil {
		target = manifest.Map{"kind": strategic["kind"], "name": manifest.IDOf(strategic).Name}
	}
	if !selects(target, controller) {
		return nil
	}
	arguments := argumentsIn(strategic)
	for _, operation := range manifest.GetMaps(manifest.Map{"operations": documents[0]}, "operations") {
		if !strings.HasPrefix(manifest.GetString(operation, "path"), "/spec/template/spec/containers/0/args") {
			continue
		}
		arguments = append(arguments, operation["value"])
		arguments = append(arguments, manifest.GetList(operation, "value")...)
	}
	return arguments
}

// selects reports whether the target of a patch has the Deployment of a controller.
func selects(target manifest.Map, controller string) bool {
	matches := func(field, text string) bool {
		pattern := cmp.Or(manifest.GetString(target, field), ".*")
		isMatch, _ := regexp.MatchString("^(?:"+pattern+")$", text) // A pattern that is not valid matches nothing.
		return isMatch
	}
	selector, err := labels.Parse(manifest.GetString(target, "labelSelector"))
	own := labels.Set{"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/component": controller}
	return err == nil && selector.Matches(own) && matches("kind", "Deployment") && matches("name", controller)
}
