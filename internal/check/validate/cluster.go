package validate

import (
	"bytes"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"gitops-build/internal/catalog"
	"gitops-build/internal/cluster"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Cluster is what is known of the cluster that a target goes to.
type Cluster struct {
	Settings
	// Index has the target's own objects, and those outside it.
	Index *cluster.Index
	// ChartCRDs holds those that the target's charts leave out, and OtherCRDs those of the run's other targets.
	ChartCRDs, OtherCRDs manifest.Set
	// Catalog gives the schemas of the kinds that have no CRD. It may be nil.
	Catalog *catalog.Catalog
}

// crds returns where a CRD may be. A set settles a kind for those after it.
func (c Cluster) crds() []manifest.Set {
	return []manifest.Set{c.Index.Objects, c.Index.Outside, c.ChartCRDs, c.OtherCRDs}
}

// Settings holds what the user says of the cluster.
type Settings struct {
	// Minor is the minor version of Kubernetes, or 0 if the user has not given one.
	Minor int
	// APIVersions lists the APIs that it serves, as for a chart's capabilities.
	APIVersions []string
	// TargetNamespace is the one that Flux puts every object in, or "". FluxNamespace exists already.
	TargetNamespace, FluxNamespace string
	// FluxVersion gives that of the cluster. It may be nil.
	FluxVersion func() fluxinstall.Version
	// LocalSources is as in cluster.Settings.
	LocalSources []string
	// UnknownVariables lists the variables that Flux will replace. With LeavesVariables, each ${ may start one.
	UnknownVariables []string
	LeavesVariables  bool
}

func (s Settings) lists(apiVersion, kind string) bool {
	return slices.Contains(s.APIVersions, apiVersion) || slices.Contains(s.APIVersions, apiVersion+"/"+kind)
}

// unknownValue takes the place of a value that was made from a placeholder.
const unknownValue = "\x00unknown"

func (s Settings) isUnknown(text string) bool {
	return text == unknownValue || secret.IsCiphertext(text) || s.isPlaceholder(text)
}

func (s Settings) isPlaceholder(text string) bool {
	_, rest, hasVariable := strings.Cut(text, "${")
	isNamed := func(name string) bool { return strings.Contains(rest, name) }
	return hasVariable && (s.LeavesVariables || slices.ContainsFunc(s.UnknownVariables, isNamed))
}

// blankDifferences returns value with unknownValue in place of each part that twin has otherwise.
func blankDifferences(value, twin any) any {
	switch value := value.(type) {
	case manifest.Map:
		if other, ok := twin.(manifest.Map); ok {
			for key := range value {
				value[key] = blankDifferences(value[key], other[key])
			}
			return value
		}
	case []any:
		if other, ok := twin.([]any); ok && len(other) == len(value) {
			for i := range value {
				value[i] = blankDifferences(value[i], other[i])
			}
			return value
		}
	default:
		if value == twin {
			return value
		}
	}
	return unknownValue
}

// Affected returns a test of whether an object, although it has not changed, may fare otherwise than in an earlier cluster.
func (c Cluster) Affected(earlier Cluster) func(manifest.ID) bool {
	if c.Minor != earlier.Minor || !slices.Equal(c.APIVersions, earlier.APIVersions) || c.TargetNamespace != earlier.TargetNamespace {
		return func(manifest.ID) bool { return true }
	}
	groups, namespaces := map[string]bool{}, map[string]bool{}
	for i, set := range c.crds() {
		for _, id := range changed(set, earlier.crds()[i]) {
			// A health check may name any object.
			groups[kustomizev1.GroupVersion.Group] = true
			switch _, group, _ := strings.Cut(id.Name, "."); {
			case id.IsCRD():
				groups[group] = true
			case isSource(id):
				groups[helmv2.GroupVersion.Group] = true
			case id.IsCore("Namespace"):
				namespaces[id.Name] = true
			case id.Group == "" || isMaker(id) || isClass(id.Kind):
				namespaces[id.Namespace] = true
			case isWorkload(id.Kind):
				groups["autoscaling"] = true
			}
		}
	}
	return func(id manifest.ID) bool {
		// An object without a namespace may refer to one in any, or provide for one in any.
		return groups[id.Group] || !id.IsCRD() && (namespaces[id.Namespace] || namespaces[""] || id.Namespace == "" && len(namespaces) > 0)
	}
}

// changed returns the objects that one of two sets lacks, or has otherwise.
func changed(a, b manifest.Set) []manifest.ID {
	var ids []manifest.ID
	for _, pair := range [][2]manifest.Set{{a, b}, {b, a}} {
		others := pair[1].ByID()
		for _, object := range pair[0] {
			if !bytes.Equal(object.YAML, others[object.ID].YAML) {
				ids = append(ids, object.ID)
			}
		}
	}
	return ids
}
