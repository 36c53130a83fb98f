package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// request is something that Flux, Helm or a workload's controller asks the API server to do.
type request struct {
	// about is the object, or the workload whose Pod is asked for. old is the live object, or nil.
	about, old *reconcile.Object
	operation  admission.Operation
	isPod      bool
	// isForNewCluster is true if the running cluster has the object already.
	isForNewCluster bool
	// head has the attributes, without the objects.
	head admission.Attributes
}

// requests returns all that is asked on the way to the Model, and on a new cluster. Flux dry-runs an update of each
// object, whether or not it has changed.
func (c Cluster) requests() []request {
	var all []request
	for _, o := range c.All {
		old := o
		if c.Change != nil {
			old = c.Change.Earlier(o)
		}
		if old != nil && o.IsKeptUpToDate() {
			all = append(all, request{about: o, old: old, operation: admission.Update})
		}
		all = append(all, request{about: o, operation: admission.Create, isForNewCluster: old != nil})
		if o.IsWorkload() && !o.Key.IsCore("Pod") {
			all = append(all, request{about: o, operation: admission.Create, isPod: true})
		}
	}
	if c.Change != nil {
		for _, d := range c.Change.Deletions {
			all = append(all, request{about: d.Object, old: d.Object, operation: admission.Delete})
		}
	}
	for i, r := range all {
		all[i].head = c.attributes(r, nil, nil)
	}
	return all
}

// attributes describes a request. Its objects may be nil.
func (c Cluster) attributes(r request, object, old runtime.Object) admission.Attributes {
	key := r.about.Key

	kind := schema.FromAPIVersionAndKind(r.about.APIVersion(), key.Kind)
	resource := kind.GroupVersion().WithResource(c.ResourceOf(key))
	name, namespace := r.about.By.Identity()
	if r.isPod {
		kind = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
		resource = kind.GroupVersion().WithResource("pods")
	}
	account := &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(namespace, name),
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
	}
	return admission.NewAttributesRecord(
		object, old, kind, key.Namespace, key.Name, resource, "", r.operation, nil, false, account)
}

// stored returns an object as the API server shows it to a policy. It is nil if o is, or if o does not fit its type.
// A CRD lacks its schemas. isExact is false if it may lack defaults.
func (c Cluster) stored(o *reconcile.Object, isPod bool) (object *unstructured.Unstructured, isExact bool) {
	var fields manifest.Map
	switch w, isWorkload := c.WorkloadOf(o); {
	case o == nil, isPod && (!isWorkload || w.Replicas == 0):
		return nil, true
	case isPod || isWorkload && o.Key.IsCore("Pod"):
		fields, isExact = fieldsOf(c.podOf(w))
	case o.Key.IsCRD():
		fields = manifest.Clone(o.Map())
		isExact = true
	case kubeapi.IsBuiltIn(o.Key.Group):
		fields, isExact = fieldsOf(o.Typed())
	default:
		fields, isExact = c.Schemas.WithDefaults(o.Map())
	}
	if fields == nil {
		return nil, false
	}
	object = &unstructured.Unstructured{Object: fields}
	if owner := ownerLabels(o); !isPod && len(owner) > 0 {
		object.SetLabels(labels.Merge(object.GetLabels(), owner))
	}
	return object, isExact
}

func fieldsOf(typed runtime.Object) (manifest.Map, bool) {
	if typed == nil {
		return nil, false
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return fields, err == nil
}

// matchesRules reports whether a policy or a binding is for a request's resource. match may be nil.
func matchesRules(match *admissionv1.MatchResources, request admission.Attributes) bool {
	if match == nil {
		return true
	}
	fits := func(rule admissionv1.NamedRuleWithOperations) bool {
		matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: request}
		isNamed := len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, request.GetName())
		return isNamed && matcher.Matches()
	}
	return !slices.ContainsFunc(match.ExcludeResourceRules, fits) &&
		(len(match.ResourceRules) == 0 || slices.ContainsFunc(match.ResourceRules, fits))
}

// matchesLabels reports whether a policy or a binding is known to select an object and its namespace.
func (c Cluster) matchesLabels(match *admissionv1.MatchResources, key manifest.ID, own map[string]string) bool {
	if match == nil {
		return true
	}
	if !selects(match.ObjectSelector, own) {
		return false
	}
	if key.IsCore("Namespace") {
		return selects(match.NamespaceSelector, labels.Merge(own, labels.Set{corev1.LabelMetadataName: key.Name}))
	}
	if key.Namespace == "" {
		return true
	}
	known, isKnown := c.labelsOf(key.Namespace)
	return (isKnown || goesByNameOnly(match.NamespaceSelector)) && selects(match.NamespaceSelector, known)
}

// selects takes nil to select everything. A selector that is not valid is reported as that, and selects nothing.
func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(labels.Set(set))
}

func goesByNameOnly(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false
	}
	requirements, _ := parsed.Requirements()
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() != corev1.LabelMetadataName
	})
}
