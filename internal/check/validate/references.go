package validate

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// reference is an object that another one needs.
type reference struct {
	kind, namespace, name string
	// key is a key of a ConfigMap or Secret, or a port of a Service. It may be empty.
	key      string
	optional *bool
	field    string
	// isForRelease is true if a HelmRelease needs the object before it can make any.
	isForRelease bool
}

// refer notes a reference in a field, unless it is optional or not known.
func (a at) refer(name string, r reference) {
	r.field, r.namespace = a.in(name).path.String(), cmp.Or(r.namespace, a.id.Namespace)
	if r.name != "" && !ptr.Deref(r.optional, false) && !slices.ContainsFunc([]string{r.namespace, r.name, r.key}, a.settings.isUnknown) {
		a.needs = append(a.needs, r)
	}
}

func (v *Validator) checkReferences(in *inspection) {
	if in.id.Kind == "HelmRelease" && isFlux(in.id.Group) {
		in.referFromRelease()
	}
	for _, r := range in.needs {
		if problem, isBroken := v.providers().check(r); isBroken && !slices.ContainsFunc(in.problems, func(p Problem) bool { return p.Text == problem.Text }) {
			in.add(problem)
		}
	}
	namespace := in.id.Namespace
	isGiven := namespace != "" && in.isNamespaced && in.settings.TargetNamespace == "" && !in.settings.isUnknown(namespace) && !in.isSkipped("metadata.namespace")
	if isGiven && namespace != in.settings.FluxNamespace && !v.providers().namespaces[namespace] {
		in.add(Problem{
			Code: finding.NamespaceUnknown, Field: "metadata.namespace",
			Text: fmt.Sprintf("is %s, which nothing creates", namespace),
			Fix:  "add the Namespace; if the cluster has it already, pass it with --with-objects", Missing: "Namespace",
		})
	}
}

// check returns the problem with a reference, if it has one.
func (p *providers) check(r reference) (Problem, bool) {
	problem := Problem{Code: finding.ReferenceMissing, Field: r.field, Missing: r.kind}
	id := manifest.ID{Kind: r.kind, Namespace: r.namespace, Name: r.name}
	object, exists := p.find(id)
	if !exists {
		problem.Text, problem.Fix = fmt.Sprintf("names %s, which nothing provides", id), "correct the name; if the cluster has it already, pass it with --with-objects"
		problem.MayBeProvided = !r.isForRelease && (p.releases[r.namespace] || p.releases[""])
		return problem, !slices.Contains(alwaysThere, r.kind+"/"+r.name) && !p.mayMake(id)
	}
	what := "key"
	if r.kind == "Service" {
		what = "port"
	}
	problem.Text, problem.Fix = fmt.Sprintf("needs the %s %s of %s, which it does not have", what, r.key, id), "correct the "+what
	return problem, r.key != "" && p.lacks(object, r.key)
}

var alwaysThere = []string{"ServiceAccount/default", "ConfigMap/kube-root-ca.crt", "ConfigMap/istio-ca-root-cert", "Service/kubernetes"}
