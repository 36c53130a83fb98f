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

func (v *Validator) checkReferences(in *inspection) {
	in.referFromFlux()
	for _, r := range in.references {
		need := Need{Field: r.field, ID: manifest.ID{Kind: r.kind, Namespace: r.namespace, Name: r.name}, Key: r.key}
		problem, isBroken := v.providers().check(r, need)
		isReported := slices.ContainsFunc(in.problems, func(p Problem) bool { return p.Text == problem.Text })
		switch {
		case !isBroken || in.settings.isGiven(need.ID):
			in.met = append(in.met, need)
		case !isReported:
			in.add(problem)
		}
	}
	namespace := in.id.Namespace
	isKnown := !in.settings.isUnknown(namespace) && !in.isSkipped("metadata.namespace")
	isUsed := namespace != "" && in.isNamespaced && in.settings.TargetNamespace == ""
	if isKnown && isUsed && namespace != in.settings.FluxNamespace && !v.providers().namespaces[namespace] {
		in.add(Problem{
			Code: finding.NamespaceUnknown, Field: "metadata.namespace",
			Text: fmt.Sprintf("is %s, which nothing creates", namespace),
			Fix:  "add the Namespace; if the cluster has it already, pass it with --with-objects",
			Need: Need{Field: "metadata.namespace", ID: manifest.ID{Kind: "Namespace", Name: namespace}},
		})
	}
}

// check returns the problem with a reference, if it has one.
func (p *providers) check(r reference, need Need) (Problem, bool) {
	problem := Problem{Code: finding.ReferenceMissing, Field: r.field, Need: need}
	problem.IsOftenOutside = r.isOftenOutside || isClass(r.kind) && p.mayComeWithPlatform(need.ID)
	object, exists := p.find(need.ID)
	if !exists {
		problem.Need.Key = ""
		problem.Text = fmt.Sprintf("names %s, which nothing provides", need.ID)
		problem.Fix = "correct the name; if the cluster has it already, pass it with --with-objects"
		problem.MayBeProvided = !r.isForFlux && p.mayGetMoreIn(r.namespace, r.isExact)
		problem.NeedsBase = r.needsBase || problem.IsOftenOutside || isClass(r.kind) || len(p.makersOf(need.ID)) > 0
		return problem, true
	}
	what := "key"
	if r.kind == "Service" {
		what = "port"
	}
	problem.Text = fmt.Sprintf("needs the %s %s of %s, which it does not have", what, r.key, need.ID)
	problem.Fix = "correct the " + what
	return problem, r.key != "" && p.lacks(object, r.key)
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
