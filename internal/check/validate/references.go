package validate

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// Need is something that the cluster must have for an object's sake.
type Need struct {
	// Field is the one that asks for it.
	Field string
	// ID has no group, except for a CRD, whose name is then that of the kind.
	ID manifest.ID
	// Key is a key of a ConfigMap or Secret, or a port of a Service. It may be empty.
	Key string
}

const crdKind = "CustomResourceDefinition"

// DefinitionNeed returns the need of an object for its CRD.
func DefinitionNeed(id manifest.ID) Need {
	return Need{Field: "kind", ID: manifest.ID{Group: id.Group, Kind: crdKind, Name: id.Kind}}
}

// NeedOf returns the ID under which an object that is not a CRD is needed.
func NeedOf(id manifest.ID) manifest.ID {
	id.Group = ""
	return id
}

// IsDefinition reports whether the need is for the CRD of a kind.
func (n Need) IsDefinition() bool { return n.ID.Kind == crdKind && n.ID.Group != "" }

// Namespace returns the namespace that has or is what is needed, or "".
func (n Need) Namespace() string {
	if n.ID.Kind == "Namespace" {
		return n.ID.Name
	}
	return n.ID.Namespace
}

// reference is an object that another one names.
type reference struct {
	kind, namespace, name string
	// key is as in Need.
	key      string
	optional *bool
	field    string
	// isForFlux is true if a HelmRelease or a Kustomization needs the object before it can make any.
	isForFlux bool
	// isExact is true if a namespace that is left out is not that of the object.
	isExact bool
	// needsBase and isOftenOutside are as in Problem.
	needsBase, isOftenOutside bool
}

// refer notes a reference in a field, unless it is optional or not known.
func (a at) refer(name string, r reference) {
	r.field = a.in(name).path.String()
	if !isClass(r.kind) && !r.isExact {
		r.namespace = cmp.Or(r.namespace, a.id.Namespace)
	}
	isUnknown := slices.ContainsFunc([]string{r.kind, r.namespace, r.name, r.key}, a.settings.isUnknown)
	if r.name != "" && !ptr.Deref(r.optional, false) && !isUnknown {
		a.references = append(a.references, r)
	}
}

// demand is a reference that the cluster must meet.
type demand struct {
	Need
	// These are as in reference.
	IsForFlux, IsExact, NeedsBase, IsOftenOutside bool `json:",omitempty"`
}

// demands returns the references of an object that has been inspected.
func (in *inspection) demands() []demand {
	in.referFromFlux()
	var demands []demand
	for _, r := range in.references {
		id := manifest.ID{Kind: r.kind, Namespace: r.namespace, Name: r.name}
		demands = append(demands, demand{
			Need:      Need{Field: r.field, ID: id, Key: r.key},
			IsForFlux: r.isForFlux, IsExact: r.isExact, NeedsBase: r.needsBase, IsOftenOutside: r.isOftenOutside,
		})
	}
	return demands
}

// needsNamespace reports whether the object goes to the namespace that it names, and that is known.
func (in *inspection) needsNamespace() bool {
	namespace := in.id.Namespace
	isKnown := !in.settings.isUnknown(namespace) && !in.isSkipped("metadata.namespace")
	return isKnown && namespace != "" && in.isNamespaced && in.settings.TargetNamespace == ""
}

// resolve looks in the cluster for what an object needs.
func (v *Validator) resolve(id manifest.ID, own verdict) Result {
	result := Result{Problems: slices.Clip(own.Problems), IsValidated: !own.LacksSchema}
	for _, d := range own.Demands {
		problem, isBroken := v.providers().check(d)
		isReported := slices.ContainsFunc(result.Problems, func(p Problem) bool { return p.Text == problem.Text })
		switch {
		case !isBroken || v.cluster.isGiven(d.ID):
			result.Met = append(result.Met, d.Need)
		case !isReported:
			result.Problems = append(result.Problems, problem)
		}
	}
	if own.NeedsNamespace && id.Namespace != v.cluster.FluxNamespace && !v.providers().namespaces[id.Namespace] {
		result.Problems = append(result.Problems, Problem{
			Code: finding.NamespaceUnknown, Field: "metadata.namespace",
			Text: fmt.Sprintf("is %s, which nothing creates", id.Namespace),
			Fix:  "add the Namespace; if the cluster has it already, pass it with --with-objects",
			Need: Need{Field: "metadata.namespace", ID: manifest.ID{Kind: "Namespace", Name: id.Namespace}},
		})
	}
	return result
}

// check returns the problem with a reference, if it has one.
func (p *providers) check(d demand) (Problem, bool) {
	need := d.Need
	problem := Problem{Code: finding.ReferenceMissing, Field: need.Field, Need: need}
	problem.IsOftenOutside = d.IsOftenOutside || isClass(need.ID.Kind) && p.mayComeWithPlatform(need.ID)
	object, exists := p.find(need.ID)
	if !exists {
		problem.Need.Key = ""
		problem.Text = fmt.Sprintf("names %s, which nothing provides", need.ID)
		problem.Fix = "correct the name; if the cluster has it already, pass it with --with-objects"
		problem.MayBeProvided = !d.IsForFlux && p.mayGetMoreIn(need.ID.Namespace, d.IsExact)
		problem.NeedsBase = d.NeedsBase || problem.IsOftenOutside || isClass(need.ID.Kind) ||
			len(p.makersOf(need.ID)) > 0
		return problem, true
	}
	if need.Key == "" || !p.lacks(object, need.Key) {
		return Problem{}, false
	}
	what := "key"
	if need.ID.Kind == "Service" {
		what = "port"
	}
	problem.Text = fmt.Sprintf("needs the %s %s of %s, which it does not have", what, need.Key, need.ID)
	problem.Fix = "correct the " + what
	return problem, true
}

var alwaysThere = []string{
	"ServiceAccount/default", "ConfigMap/kube-root-ca.crt", "ConfigMap/istio-ca-root-cert", "Service/kubernetes",
	"PriorityClass/system-cluster-critical", "PriorityClass/system-node-critical",
}

// isGiven reports whether an object exists although no repository need define it.
func (s Settings) isGiven(id manifest.ID) bool {
	isRepository := id.Kind == "GitRepository" || id.Kind == "OCIRepository"
	isBootstrap := isRepository && id.Name == bootstrapName && id.Namespace == s.FluxNamespace
	return isBootstrap || slices.Contains(alwaysThere, id.Kind+"/"+id.Name) ||
		slices.Contains(s.LocalSources, id.String())
}

// Provider returns the object that meets a need. ok is false if the cluster is not known to have one.
func (v *Validator) Provider(need Need) (object manifest.Object, ok bool) {
	switch {
	case need.IsDefinition():
		for _, crds := range v.cluster.crds() {
			for _, crd := range crds {
				kind := manifest.ID{Group: need.ID.Group, Kind: need.ID.Name}
				if len(v.schemas.definitionsIn(manifest.Set{crd}, kind)) > 0 {
					return crd, true
				}
			}
		}
		return object, false
	case need.ID.Kind == "Namespace":
		object, _ = v.providers().find(need.ID)
		return object, v.providers().namespaces[need.ID.Name]
	}
	object, ok = v.providers().find(need.ID)
	return object, ok && (need.Key == "" || !v.providers().lacks(object, need.Key))
}

// Maker is an object for which a controller may make another.
type Maker struct {
	manifest.Object
	// NamesIt is true if it has the other's whole name, and not only the start of it.
	NamesIt bool
}

// Makers returns the objects for which a controller may make what is needed.
func (v *Validator) Makers(need Need) []Maker {
	if need.Key != "" || need.IsDefinition() || need.ID.Kind == "Namespace" {
		return nil
	}
	var makers []Maker
	for _, object := range v.providers().makersOf(need.ID) {
		namesIt := object.ID.Name == need.ID.Name || hasValue(object, need.ID.Name)
		makers = append(makers, Maker{Object: object, NamesIt: namesIt})
	}
	return makers
}
