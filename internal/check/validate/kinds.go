package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// newTyped returns an empty object of a kind that Kubernetes or Flux has a Go type for, or nil.
func newTyped(apiVersion, kind string) runtime.Object {
	if !isFlux(apiVersion) {
		return kubeapi.New(apiVersion, kind)
	}
	typed, _ := fluxScheme().New(schema.FromAPIVersionAndKind(apiVersion, kind)) // An unknown kind gives nil.
	return typed
}

// isServed reports whether the cluster serves a built-in kind at this version, and notes the problem if it does not.
func (in *inspection) isServed(apiVersion string) bool {
	kind, minor := in.id.Kind, in.settings.Minor
	if in.settings.lists(apiVersion, kind) {
		return true
	}
	var listed *kubeapi.API
	var replacements, kinds []string
	for _, api := range kubeapi.All() {
		isServed := api.IsServed(minor) && minor != 0 || api.Last == 0 && minor == 0
		if api.Version == apiVersion {
			kinds = append(kinds, api.Kinds...)
		}
		switch {
		case !slices.Contains(api.Kinds, kind):
		case api.Version == apiVersion && isServed:
			return true
		case api.Version == apiVersion:
			listed = &api
		case isServed:
			replacements = append(replacements, api.Version)
		}
	}
	problem := Problem{
		Code: finding.InvalidObject, Field: "apiVersion", Text: fmt.Sprintf("is %s, which has no %s", apiVersion, kind),
	}
	if len(replacements) > 0 {
		problem.Fix = "use " + replacements[len(replacements)-1]
	}
	switch nearest, isNear := fault.Nearest(kind, kinds); {
	case listed != nil && listed.Last != 0 && (minor == 0 || minor > listed.Last):
		problem.Code = finding.APIRemoved
		problem.Text = fmt.Sprintf("is %s, whose %s was removed in Kubernetes 1.%d", apiVersion, kind, listed.Last+1)
		problem.Fix = cmp.Or(problem.Fix, "remove the object, since its kind has no replacement")
	case listed != nil:
		problem.Text = fmt.Sprintf("is %s, which has %s only from Kubernetes 1.%d on", apiVersion, kind, listed.First)
	case strings.Contains(apiVersion, "alpha") || strings.Contains(apiVersion, "beta"):
		in.addUnlisted(problem, apiVersion)
		return false
	case len(replacements) == 0 && isNear:
		problem.Field, problem.Text, problem.Fix = "kind", "is not a kind of "+apiVersion, fmt.Sprintf("did you mean %q?", nearest)
	}
	in.add(problem)
	return false
}

// addUnlisted reports an alpha or beta API that no release since 1.16 serves by default.
func (in *inspection) addUnlisted(problem Problem, apiVersion string) {
	if group := in.id.Group; group == "apps" || group == "extensions" {
		problem.Code = finding.APIRemoved
		problem.Text = fmt.Sprintf("is %s, whose %s was removed in Kubernetes 1.16", apiVersion, in.id.Kind)
	} else if newTyped(apiVersion, in.id.Kind) != nil || problem.Fix == "" {
		problem.Code = finding.KindUnknown
		problem.Text = fmt.Sprintf("is %s, which a cluster serves only if it is turned on", apiVersion)
		service := manifest.ID{Group: in.id.Group, Kind: "APIService", Name: apiVersion}
		problem.Need = Need{Field: "apiVersion", ID: service}
		problem.Fix = cmp.Or(problem.Fix, "if yours does, name it with --api-versions")
	}
	in.add(problem)
}
