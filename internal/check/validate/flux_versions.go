package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
)

// laterField is a field that Flux 2.8 lacks. The linked Go types are those of Flux 2.9.
type laterField struct {
	since fluxinstall.Release
	// fieldType is nil if the linked type has the field.
	fieldType reflect.Type
}

func since210[T any]() laterField { return laterField{fluxinstall.Flux210, reflect.TypeFor[T]()} }

var since29 = laterField{since: fluxinstall.Flux29}

// laterFields holds such fields by the names of their Go types and their own.
var laterFields = map[string]laterField{
	"KustomizationSpec.buildMetadata": since29, "KustomizationSpec.ignore": since29,
	"PostBuild.substituteStrategy": since29, "HelmReleaseSpec.postRenderStrategy": since29,
	"Upgrade.chartNameChangeStrategy": since29, "ValuesReference.literal": since29,
	"OCIRepositoryVerification.trustedRootSecretRef": since29,
	"ArtifactGeneratorSpec.pathPattern":              since29, "ArtifactGeneratorSpec.commonMetadata": since29,

	"HelmChartTemplate.kind":                          since210[string](),
	"HelmChartTemplateVerification.matchOIDCIdentity": since210[[]sourcev1.OIDCIdentityMatch](),
	"ImageUpdateAutomationSpec.policyChangeDelay":     since210[metav1.Duration](),
	"ArtifactGeneratorSpec.serviceAccountName":        since210[string](),
	"ArtifactGeneratorSpec.managedNamespaces":         since210[managedNamespaces](),
	"OutputArtifact.namespace":                        since210[string](),
	"OutputArtifact.inputsFrom":                       since210[string](),
	"CopyOperation.optional":                          since210[bool](),
}

type managedNamespaces struct {
	AllowedNames []string     `json:"allowedNames"`
	Prune        bool         `json:"prune"`
	Metadata     manifest.Map `json:"metadata"`
}

// fitLaterFields checks the fields of a mapping that not every Flux has. It removes those that the Go type lacks.
func (in *inspection) fitLaterFields(mapping manifest.Map, t reflect.Type, path *field.Path) {
	for _, name := range manifest.Keys(mapping) {
		later, isLater := laterFields[t.Name()+"."+name]
		if !isLater {
			continue
		}
		in.needFlux(later.since, path.Child(name).String(), finding.UnknownField)
		if later.fieldType != nil {
			in.fit(mapping[name], later.fieldType, path.Child(name))
			delete(mapping, name)
		}
	}
}

func (in *inspection) needFlux(release fluxinstall.Release, path string, code finding.Code) {
	if in.settings.FluxVersion == nil {
		return
	}
	if version := in.settings.FluxVersion(); version.IsBefore(release) {
		in.add(Problem{
			Code: code, Field: path,
			Text: fmt.Sprintf("needs Flux %s, and the cluster has %s", release, version.Stated),
			Fix:  "upgrade Flux first, in a change of its own",
		})
	}
}

const notificationGroup = "notification.toolkit.fluxcd.io"

// droppedFromV1 lists the fields of v1beta3 that an Alert or a Provider no longer has in v1.
var droppedFromV1 = map[string][]string{"Alert": {"summary"}, "Provider": {"interval", "proxy"}}

// asLinked checks the parts of an object of Flux 2.10 that the linked Go types cannot hold, and takes them out.
// It returns the API version of the type that holds the rest.
func (in *inspection) asLinked(apiVersion string) string {
	spec := manifest.GetMap(in.fields, "spec")
	if dropped, isMoved := droppedFromV1[in.id.Kind]; isMoved && apiVersion == notificationGroup+"/v1" {
		in.needFlux(fluxinstall.Flux210, "apiVersion", finding.InvalidObject)
		for _, name := range dropped {
			if spec[name] != nil {
				in.addUnknownField("spec."+name, name, nil)
			}
		}
		return apiVersion + "beta3"
	}
	if in.id.Kind == "HelmRelease" && strings.HasSuffix(apiVersion, ".toolkit.fluxcd.io/v2") {
		in.checkInlineSource(spec)
	}
	return apiVersion
}

// checkInlineSource checks an OCIRepository that a HelmRelease holds as its chart, and puts a plain chart in its place.
func (in *inspection) checkInlineSource(spec manifest.Map) {
	template := manifest.GetMap(spec, "chart")
	a := at{in, field.NewPath("spec", "chart")}
	oneOf(a, "kind", manifest.GetString(template, "kind"), sourcev1.HelmChartKind, sourcev1.OCIRepositoryKind)
	if template["kind"] != sourcev1.OCIRepositoryKind {
		return
	}
	// The interval is that of the HelmRelease unless it is given.
	source := manifest.Merge(manifest.Map{"interval": "1m"}, manifest.GetMap(template, "spec"))
	in.fit(source, reflect.TypeFor[sourcev1.OCIRepositorySpec](), a.path.Child("spec"))
	a.in("spec").formsAt(source, []string{"url"}, withScheme("oci"))
	for _, parsed := range parsedFields[sourcev1.OCIRepositoryKind] {
		a.in("spec").formsAt(source, strings.Split(parsed.path, "."), parsed.check)
	}
	sourceRef := manifest.Map{"kind": "HelmRepository", "name": unknownValue}
	template["spec"] = manifest.Map{"chart": unknownValue, "sourceRef": sourceRef}
}

// operatorKinds lists the kinds of the Flux Operator, whose CRDs are there before Flux starts.
var operatorKinds = []string{"FluxInstance", "FluxReport", "ResourceSet", "ResourceSetInputProvider"}

func isOperatorKind(apiVersion, kind string) bool {
	return apiVersion == manifest.OperatorGroup+"/v1" && slices.Contains(operatorKinds, kind)
}
