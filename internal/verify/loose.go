package verify

import (
	"fmt"
	"reflect"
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
		"helm.sh/", "meta.helm.sh/",
		"kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/force", "kustomize.toolkit.fluxcd.io/ssa",
	}
	// quantityFields hold quantities, or mappings of them.
	quantityFields = []string{"limits", "requests", "hard", "capacity", "overhead", "sizeLimit", "divisor", "averageValue"}
)

// loosen takes out of two objects the metadata that a loose comparison overlooks.
func (c *comparer) loosen(before, after manifest.Map) {
	c.dropHelmMetadata(before, "")
	c.dropHelmMetadata(after, "")
	if manifest.IDOf(before).Namespace == "" || manifest.IDOf(after).Namespace == "" {
		delete(manifest.GetMap(before, "metadata"), "namespace")
		delete(manifest.GetMap(after, "metadata"), "namespace")
	}
	// The API server ignores a status that is applied.
	delete(before, "status")
	delete(after, "status")
}

func (c *comparer) dropHelmMetadata(value any, parent string) {
	switch value := value.(type) {
	case manifest.Map:
		for key, child := range value {
			if c.isHelms(parent, key, child) {
				delete(value, key)
			} else if key != manifest.SchemaKey {
				c.dropHelmMetadata(child, key)
			}
		}
	case []any:
		for _, item := range value {
			c.dropHelmMetadata(item, parent)
		}
	}
}

func (c *comparer) isHelms(parent, key string, value any) bool {
	switch parent {
	case "labels", "matchLabels", "selector":
		// Many use this word for something else than Helm's release.
		return slices.Contains(helmLabels, key) || key == "release" && slices.Contains(c.Prefixes, fmt.Sprint(value))
	case "annotations":
		return strings.Contains(key, "checksum") || slices.ContainsFunc(helmAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	return false
}

// looseField compares one field of two mappings by its meaning.
func (d *differ) looseField(path manifest.Path, at place, from, to manifest.Map) {
	key := path.Last()
	fromValue, toValue := entry(from, key), entry(to, key)
	isLeftOut := func(value any, beside manifest.Map) bool {
		_, isMapping := value.(manifest.Map)
		return value == absent{} || !isMapping && at.isAsIfAbsent(path, value, beside)
	}
	// A default may rest on another field, and it is the other side that would get it.
	fromIsOut, toIsOut := isLeftOut(fromValue, to), isLeftOut(toValue, from)
	fromMap, fromIsMap := fromValue.(manifest.Map)
	toMap, toIsMap := toValue.(manifest.Map)
	switch {
	case fromIsOut && toIsOut && (isEmpty(fromValue) || isEmpty(toValue)):
	case fromIsMap && toIsOut, toIsMap && fromIsOut:
		count := len(d.fields)
		if !isWhole(path) {
			d.mapping(path, at, fromMap, toMap)
		}
		beside := to
		if fromIsOut {
			beside = from
		}
		if len(d.fields) == count && (isWhole(path) || !at.isAsIfAbsent(path, manifest.Map{}, beside)) {
			d.add(path, fromValue, toValue)
		}
	default:
		if !d.reference(path, from, to) {
			d.value(path, at, fromValue, toValue)
		}
	}
}

func isEmpty(value any) bool {
	list, isList := value.([]any)
	return isNothing(value) || isList && len(list) == 0 || reflect.ValueOf(value).IsZero()
}

func (d *differ) looselyEqual(path manifest.Path, from, to any) bool {
	fromText, fromIsText := from.(string)
	toText, toIsText := to.(string)
	if fromIsText && toIsText && d.names.areAlike(fromText, toText) {
		return true
	}
	if !slices.ContainsFunc(path[max(0, len(path)-2):], func(step manifest.Step) bool { return slices.Contains(quantityFields, step.Key) }) {
		return false
	}
	a, fromErr := resource.ParseQuantity(fmt.Sprint(from))
	b, toErr := resource.ParseQuantity(fmt.Sprint(to))
	return fromErr == nil && toErr == nil && a.Cmp(b) == 0
}
