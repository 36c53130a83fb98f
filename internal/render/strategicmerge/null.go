package strategicmerge

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

// meaningfulNulls lists, by group and kind, the fields beneath which a key without a value says something.
// Anywhere else a blank key is a leftover, and server-side apply refuses most of them in a custom resource.
var meaningfulNulls = map[manifest.ID][]string{
	// A null removes a default of the chart.
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}: {"spec.values"},
	{Group: "helm.cattle.io", Kind: "HelmChart"}:           {"spec.values"},
	{Group: "helm.cattle.io", Kind: "HelmChartConfig"}:     {"spec.values"},
	{Group: "helm.crossplane.io", Kind: "Release"}:         {"spec.forProvider.values"},
	{Group: "helm.m.crossplane.io", Kind: "Release"}:       {"spec.forProvider.values"},
	{Group: "fleet.cattle.io", Kind: "HelmOp"}:             {"spec.helm.values"},
	{Group: "argoproj.io", Kind: "Application"}:            {"spec.source.helm.valuesObject"},
	{Group: "argoproj.io", Kind: "ApplicationSet"}:         {"spec.template.spec.source.helm.valuesObject"},
	// A null turns on a component with its default settings.
	{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"}: {
		"spec.config.receivers", "spec.config.processors", "spec.config.exporters", "spec.config.extensions",
		"spec.config.connectors",
	},
	// The API server reads a null as an empty string, and a Pod that needs the key does not start without it.
	{Kind: "ConfigMap"}: {"data"},
	{Kind: "Secret"}:    {"data", "stringData"},
}

// DropBlanks takes out of want the blank keys that kustomize has dropped from got, except where they have a meaning.
func (s *Schemas) DropBlanks(want, got *yaml.Node) {
	if want == nil || got == nil {
		return
	}
	group, _, _ := strings.Cut(manifest.ChildText(want, "apiVersion"), "/")
	if group == "v1" {
		group = ""
	}
	kind := manifest.ID{Group: group, Kind: manifest.ChildText(want, "kind")}
	s.root(want).dropBlanks(want, got, meaningfulNulls[kind])
}

// dropBlanks takes nil for got if kustomize's result lacks the field.
func (f field) dropBlanks(want, got *yaml.Node, meaningful []string) {
	if got != nil && isIdentical(want, got) || slices.Contains(meaningful, f.path.String()) {
		return
	}
	f = f.refined(want)
	// A Pod that selects a label without a value would otherwise run on any node.
	if f.path.Last() == "nodeSelector" && f.isTextMap() {
		return
	}
	if want.Kind == yaml.SequenceNode {
		for i, item := range want.Content {
			inner := f.item(i, item)
			inner.dropBlanks(item, childAt(got, inner.path[len(inner.path)-1]), meaningful)
		}
		return
	}
	for pair := range slices.Chunk(slices.Clone(want.Content), 2) {
		key := pair[0].Value
		counterpart := childAt(got, manifest.Key(key))
		if manifest.IsNull(pair[1]) && pair[1].Value == "" && counterpart == nil {
			setChild(want, pair[0], nil)
		} else {
			f.child(key).dropBlanks(pair[1], counterpart, meaningful)
		}
	}
}

// nodeAt returns what is at a path of fields and list items, or nil.
func nodeAt(node *yaml.Node, path manifest.Path) *yaml.Node {
	for _, step := range path {
		node = childAt(node, step)
	}
	return node
}

func childAt(node *yaml.Node, step manifest.Step) *yaml.Node {
	switch {
	case node == nil || step.IsItem != (node.Kind == yaml.SequenceNode):
		return nil
	case !step.IsItem:
		return manifest.Child(node, step.Key)
	}
	key, value, isNamed := strings.Cut(step.Key, "=")
	for i, item := range node.Content {
		if isNamed && manifest.ChildText(item, key) == value || !isNamed && i == step.Index {
			return item
		}
	}
	return nil
}
