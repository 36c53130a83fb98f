package verify

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"gitops-build/internal/manifest"
)

var (
	// helmLabels are those that Helm and its chart starter, old and new, put on everything.
	helmLabels = []string{
		"helm.sh/chart", "app.kubernetes.io/managed-by", "app.kubernetes.io/instance", "app.kubernetes.io/version",
		"chart", "heritage",
	}
	// helmAnnotations are prefixes. Flux's three stand in for Helm's.
	helmAnnotations = []string{
		"helm.sh/", "meta.helm.sh/", "checksum/",
		"kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/force", "kustomize.toolkit.fluxcd.io/ssa",
	}
	// quantityFields hold quantities, or mappings of them.
	quantityFields = []string{"limits", "requests", "hard", "capacity", "overhead", "sizeLimit", "divisor", "averageValue"}
)

// loosen returns two objects without what a loose comparison overlooks.
func (c *comparer) loosen(before, after manifest.Map) (manifest.Map, manifest.Map) {
	before, _ = c.strip(before, "").(manifest.Map)
	after, _ = c.strip(after, "").(manifest.Map)
	if manifest.IDOf(before).Namespace == "" || manifest.IDOf(after).Namespace == "" {
		delete(manifest.GetMap(before, "metadata"), "namespace")
		delete(manifest.GetMap(after, "metadata"), "namespace")
	}
	return before, after
}

// strip returns a copy of value without Helm's metadata and empty fields, or nil if nothing is left.
func (c *comparer) strip(value any, parent string) any {
	switch value := value.(type) {
	case manifest.Map:
		kept := manifest.Map{}
		for key, child := range value {
			// Among a NetworkPolicy's peers, an empty selector means all.
			if stripped := c.strip(child, key); stripped != nil && !c.isHelms(parent, key, child) {
				kept[key] = stripped
			} else if (parent == "from" || parent == "to") && strings.HasSuffix(key, "Selector") && child != nil {
				kept[key] = manifest.Map{}
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		// An empty item still counts: "" is the core API group, and {} allows all traffic.
		kept := slices.Clone(value)
		for i, item := range value {
			if _, isMap := item.(manifest.Map); isMap {
				kept[i], _ = c.strip(item, parent).(manifest.Map)
			}
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" {
			return value
		}
	}
	return nil
}

func (c *comparer) isHelms(parent, key string, value any) bool {
	switch parent {
	case "labels", "matchLabels", "selector":
		// Many use this word for something else than Helm's release.
		return slices.Contains(helmLabels, key) || key == "release" && slices.Contains(c.Prefixes, fmt.Sprint(value))
	case "annotations":
		return slices.ContainsFunc(helmAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	return false
}

func (d *differ) looselyEqual(path manifest.Path, from, to any) bool {
	fromText, _ := from.(string)
	toText, _ := to.(string)
	if d.renames[[2]string{fromText, toText}] {
		return true
	}
	if !slices.ContainsFunc(path[max(0, len(path)-2):], func(step manifest.Step) bool { return slices.Contains(quantityFields, step.Key) }) {
		return false
	}
	a, fromErr := resource.ParseQuantity(fmt.Sprint(from))
	b, toErr := resource.ParseQuantity(fmt.Sprint(to))
	return fromErr == nil && toErr == nil && a.Cmp(b) == 0
}
