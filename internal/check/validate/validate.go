package validate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/secret"
)

// Validator checks objects against one cluster. It is safe for concurrent use.
type Validator struct {
	cluster     Cluster
	schemas     *Schemas
	providers   func() *providers
	settingsKey func() []byte
	// definitions holds the CRDs of each kind that was asked for.
	definitions memo.Map[manifest.ID, []*definition]
}

// New returns a Validator. It reads nothing until an object needs it.
func New(cluster Cluster, schemas *Schemas) *Validator {
	return &Validator{
		cluster: cluster, schemas: schemas, settingsKey: sync.OnceValue(cluster.key),
		providers: sync.OnceValue(func() *providers { return newProviders(cluster.Index) }),
	}
}

// Options tells more about one object.
type Options struct {
	// SkipSchemas checks all of a CRD but its schemas.
	SkipSchemas bool
	// ByHelm is true if helm-controller applies the object. It accepts nulls, and two items of a list with one key.
	ByHelm bool
	// Twin, if not nil, is the object with other placeholders for its encrypted values. What differs in it is not known.
	Twin manifest.Map
}

// Result is what is wrong with one object.
type Result struct {
	Problems []Problem
	// Met lists what the object needs, and the cluster is known to have.
	Met []Need
	// IsValidated is false if no schema for its kind is available, so that only its metadata was checked.
	IsValidated bool
}

// Validate checks an object.
func (v *Validator) Validate(ctx context.Context, object manifest.Object, options Options) Result {
	return v.resolve(object.ID, v.inspect(ctx, object, options))
}

// verdict is what an object tells by itself, and with its schema. The other objects do not change it.
type verdict struct {
	Problems                    []Problem `json:",omitempty"`
	Demands                     []demand  `json:",omitempty"`
	NeedsNamespace, LacksSchema bool      `json:",omitempty"`
}

func (v *Validator) inspect(ctx context.Context, object manifest.Object, options Options) verdict {
	in := &inspection{id: object.ID, settings: v.cluster.Settings, byHelm: options.ByHelm}
	if options.SkipSchemas {
		in.fields = headOf(object)
	} else if in.fields = object.Fields(); options.Twin != nil {
		blankDifferences(in.fields, options.Twin)
	}
	apiVersion := manifest.GetString(in.fields, "apiVersion")
	if in.settings.isUnknown(apiVersion) || in.settings.isUnknown(object.ID.Kind) {
		return verdict{LacksSchema: true}
	}
	if secret.HasMetadata(in.fields) {
		delete(in.fields, "sops")
	}
	in.isNamespaced = manifest.Scopes{}.Namespaced(in.id)
	if in.id.IsCore("Secret") && object.Annotation(manifest.OperatorPrefix+"copyFrom") != "" {
		// The operator fills in the keys that its type requires.
		delete(in.fields, "type")
	}
	isValidated := v.check(ctx, in, apiVersion)
	in.checkAsController()
	demands := in.demands()
	return verdict{
		Problems: in.problems, Demands: demands, NeedsNamespace: in.needsNamespace(), LacksSchema: !isValidated,
	}
}

func (v *Validator) check(ctx context.Context, in *inspection, apiVersion string) (isValidated bool) {
	definitions := v.definitionsOf(in.id)
	switch isOwn := kubeapi.IsBuiltIn(in.id.Group) && len(definitions) == 0; {
	case isOwn && !in.isServed(apiVersion):
		return in.problems[0].Code != finding.KindUnknown
	case in.id.IsCRD() && strings.HasSuffix(apiVersion, "/v1"):
		in.checkCRD(ctx)
		return true
	case len(definitions) > 0:
		in.checkOnlyMetadata()
		return in.checkAnyDefinition(ctx, definitions, apiVersion)
	}
	if typed := newTyped(in.asLinked(apiVersion), in.id.Kind); typed != nil {
		delete(in.fields, "status")
		if metadata, ok := typed.(metav1.Object); in.decode(in.fields, typed) && ok {
			in.checkMetadata(metadata)
			// The CRDs of Flux do not require a spec.
			if !isFlux(in.id.Group) || in.fields["spec"] != nil {
				at{inspection: in}.applyRules(reflect.ValueOf(typed))
			}
		}
		return true
	}
	return v.checkWithoutCRD(ctx, in, apiVersion)
}

// checkWithoutCRD checks an object whose kind has neither a Go type nor a CRD here.
func (v *Validator) checkWithoutCRD(ctx context.Context, in *inspection, apiVersion string) (isValidated bool) {
	in.checkOnlyMetadata()
	isValidated = in.checkInCatalog(ctx, v.cluster.Catalog, apiVersion)
	switch {
	case kubeapi.IsBuiltIn(in.id.Group) || in.settings.lists(apiVersion, in.id.Kind):
	case isOperatorKind(apiVersion, in.id.Kind):
	case isFlux(in.id.Group):
		in.add(in.fluxProblem(apiVersion))
	case isValidated:
		// A schema does not show that the cluster has the CRD, so a change that removes that is still an error.
		in.add(Problem{
			Code: finding.KindUnknown, Field: "kind",
			Text: fmt.Sprintf("%s of %s has no CRD here", in.id.Kind, apiVersion),
			Need: DefinitionNeed(in.id), NeedsBase: true, IsOftenOutside: true,
		})
	default:
		in.add(Problem{
			Code: finding.KindUnknown, Field: "kind",
			Text: fmt.Sprintf("%s of %s has no CRD here, so it is not validated, "+
				"and Flux fails unless the cluster has one", in.id.Kind, apiVersion),
			Fix: "check its apiVersion and kind; if the cluster has the CRD, pass that with --with-objects, " +
				"or name a catalog with --schema-location",
			Need: DefinitionNeed(in.id), MayBeProvided: len(v.providers().releases) > 0,
		})
	}
	return isValidated
}

// definitionsOf returns the CRD of an object's kind. There are several if more than one release or target has it.
func (v *Validator) definitionsOf(id manifest.ID) []*definition {
	found, _ := v.definitions.Do(id.GroupKind(), func() ([]*definition, error) {
		for _, crds := range v.cluster.crds() {
			if found := v.schemas.definitionsIn(crds, id.GroupKind()); len(found) > 0 {
				return found, nil
			}
		}
		return nil, nil
	})
	return found
}

func (in *inspection) checkOnlyMetadata() {
	var object metav1.PartialObjectMetadata
	if in.decode(manifest.Map{"metadata": manifest.Clone(manifest.GetMap(in.fields, "metadata"))}, &object) {
		in.checkMetadata(&object)
	}
}

// checkAnyDefinition accepts an object if one of its kind's CRDs does, since it is not known which the cluster gets.
func (in *inspection) checkAnyDefinition(ctx context.Context, definitions []*definition, apiVersion string) bool {
	var best *inspection
	isValidated := false
	for _, d := range definitions {
		trial := new(*in)
		trial.problems = slices.Clone(in.problems)
		trial.skipped = slices.Clone(in.skipped)
		hasSchema := trial.checkDefined(ctx, d, apiVersion)
		if best == nil || len(trial.problems) < len(best.problems) {
			best = trial
			isValidated = hasSchema
		}
		if len(best.problems) == len(in.problems) {
			break
		}
	}
	*in = *best
	return isValidated
}

func (in *inspection) checkDefined(ctx context.Context, d *definition, apiVersion string) (isValidated bool) {
	_, name, _ := strings.Cut(apiVersion, "/")
	version := versionIn(d.head(), name)
	if version == nil {
		in.add(Problem{Code: finding.InvalidObject, Field: "apiVersion",
			Text: fmt.Sprintf("is %s, which its CRD does not serve", apiVersion),
			Fix:  "use " + strings.Join(d.servedVersions(), " or ")})
		return true
	}
	schema, err := d.schema(name)
	if err != nil {
		in.add(Problem{Code: finding.InvalidObject, Field: "kind",
			Text: "has a CRD whose schema the API server would refuse: " + err.Error()})
		return false
	}
	if manifest.GetMap(version, "subresources", "status") != nil {
		delete(in.fields, "status")
	}
	in.isNamespaced = manifest.GetString(d.head(), "spec", "scope") != "Cluster"
	in.checkCustom(ctx, schema)
	return true
}
