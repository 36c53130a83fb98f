package validate

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	automationv1 "github.com/fluxcd/image-automation-controller/api/v1"
	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	notificationv1 "github.com/fluxcd/notification-controller/api/v1"
	notificationv1beta3 "github.com/fluxcd/notification-controller/api/v1beta3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	watcherv1beta1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/version"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
)

// fluxScheme has the current version of each of Flux's kinds.
var fluxScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		kustomizev1.AddToScheme, helmv2.AddToScheme, sourcev1.AddToScheme, watcherv1beta1.AddToScheme,
		notificationv1.AddToScheme, notificationv1beta3.AddToScheme, reflectorv1.AddToScheme, automationv1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

func isFlux(apiVersionOrGroup string) bool {
	return strings.Contains(apiVersionOrGroup, ".toolkit.fluxcd.io") || strings.Contains(apiVersionOrGroup, ".extensions.fluxcd.io")
}

// fluxProblem says what is wrong with an object of one of Flux's groups for which there is no Go type.
func (in *inspection) fluxProblem(apiVersion string) Problem {
	id := in.id
	current := map[string]string{}
	for known, t := range fluxScheme().AllKnownTypes() {
		if _, isObject := t.FieldByName("Spec"); known.Group == id.Group && isObject {
			current[known.Kind] = known.GroupVersion().String()
		}
	}
	// Without its CRDs, the version of Flux is not known.
	problem := Problem{
		Code: finding.InvalidObject, Field: "apiVersion",
		Text: fmt.Sprintf("is %s, which Flux does not have", apiVersion), IsUncertain: true,
	}
	if replacement, exists := current[id.Kind]; exists {
		problem.Fix = fmt.Sprintf("use %s; if your Flux serves this version, name it with --api-versions", replacement)
		// Only a version that is newer than the current one may be that of a newer Flux.
		problem.IsUncertain = version.CompareKubeAwareVersionStrings(path.Base(apiVersion), path.Base(replacement)) > 0
		if strings.Contains(apiVersion, "beta") {
			problem.Code, problem.Text = finding.APIRemoved, fmt.Sprintf("is %s, which Flux has retired", apiVersion)
			// Flux 2.7 still serves some of them.
			isRecent := in.settings.FluxVersion != nil && in.settings.FluxVersion().IsAtLeast(fluxinstall.Flux28)
			problem.IsGuess = !isRecent
		}
		return problem
	}
	problem.Field, problem.Text = "kind", "is not a kind of "+apiVersion
	if nearest, isNear := fault.Nearest(id.Kind, slices.Sorted(maps.Keys(current))); isNear {
		problem.Fix, problem.IsUncertain = fmt.Sprintf("did you mean %q?", nearest), false
	}
	return problem
}

// optionalInFlux lists the fields that have no omitempty in Flux's Go types, and that its CRDs do not require.
var optionalInFlux = []string{
	"HelmChartVerification.provider", "OCIRepositoryVerification.provider", "HelmChartTemplateVerification.provider",
	"TagFilter.pattern", "TagFilter.extract", "CrossNamespaceSourceReference.kind",
}
