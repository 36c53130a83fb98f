package validate

import (
	"context"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	aggregatorv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	aggregatorvalidation "k8s.io/kube-aggregator/pkg/apis/apiregistration/validation"
	"k8s.io/utils/ptr"
)

func admissionRules() []rule {
	return []rule{
		on(func(a at, w *admissionv1.ValidatingWebhook) { checkWebhook(a, *w) }),
		on(func(a at, w *admissionv1.MutatingWebhook) {
			checkWebhook(a, admissionv1.ValidatingWebhook{
				Name: w.Name, FailurePolicy: w.FailurePolicy, MatchPolicy: w.MatchPolicy, SideEffects: w.SideEffects,
				TimeoutSeconds: w.TimeoutSeconds, AdmissionReviewVersions: w.AdmissionReviewVersions,
			})
			oneOf(a, "reinvocationPolicy", ptr.Deref(w.ReinvocationPolicy, ""), "Never", "IfNeeded")
		}),
		on(func(a at, c *admissionv1.WebhookClientConfig) {
			a.exactlyOne("url and service", c.URL != nil, c.Service != nil)
			a.refuse(c.URL != nil && !strings.HasPrefix(*c.URL, "https://"), "url", "must start with https://")
		}),
		on(func(a at, s *admissionv1.ServiceReference) {
			a.require(s.Name != "", "name")
			a.require(s.Namespace != "", "namespace")
			between(a, "port", s.Port, 1, maxPort)
			path := ptr.Deref(s.Path, "")
			a.refuse(path != "" && !strings.HasPrefix(path, "/"), "path", "must start with /")
			for step := range strings.SplitSeq(path, "/") {
				a.form("path", step, subdomain)
			}
			port := strconv.Itoa(int(ptr.Deref(s.Port, 443)))
			a.refer("name", reference{kind: "Service", namespace: s.Namespace, name: s.Name, key: port})
		}),
		on(func(a at, r *admissionv1.RuleWithOperations) {
			a.require(len(r.Operations) > 0, "operations")
			a.require(len(r.APIGroups) > 0, "apiGroups")
			a.require(len(r.APIVersions) > 0, "apiVersions")
			a.require(len(r.Resources) > 0, "resources")
			oneOf(a, "scope", ptr.Deref(r.Scope, ""), "Cluster", "Namespaced", "*")
			for i, operation := range r.Operations {
				requiredOneOf(a.in("operations").item(i), "", operation, "CREATE", "UPDATE", "DELETE", "CONNECT", "*")
			}
		}),
		on(func(a at, s *admissionv1.ValidatingAdmissionPolicySpec) {
			a.require(s.MatchConstraints != nil && len(s.MatchConstraints.ResourceRules) > 0, "matchConstraints.resourceRules")
			a.refuse(len(s.Validations)+len(s.AuditAnnotations) == 0, "", "needs validations or auditAnnotations")
			oneOf(a, "failurePolicy", ptr.Deref(s.FailurePolicy, ""), "Fail", "Ignore")
		}),
		on(func(a at, v *admissionv1.Validation) {
			a.require(v.Expression != "", "expression")
			oneOf(a, "reason", ptr.Deref(v.Reason, ""), "Unauthorized", "Forbidden", "Invalid", "RequestEntityTooLarge")
		}),
		on(func(a at, s *admissionv1.ValidatingAdmissionPolicyBindingSpec) {
			a.named("policyName", s.PolicyName, subdomain)
			a.require(len(s.ValidationActions) > 0, "validationActions")
			for i, action := range s.ValidationActions {
				requiredOneOf(a.in("validationActions").item(i), "", action, "Deny", "Warn", "Audit")
			}
		}),
		on(func(a at, external *aggregatorv1.APIService) {
			var service apiregistration.APIService
			aggregatorv1.SetObjectDefaults_APIService(external)
			utilruntime.Must(aggregatorv1.Convert_v1_APIService_To_apiregistration_APIService(external, &service, nil)) // It only copies fields.
			if service.Namespace = ""; !a.hasUnknownName {
				a.addErrors(aggregatorvalidation.ValidateAPIService(context.Background(), &service))
			}
		}),
		on(func(a at, c *admissionv1.MatchCondition) {
			a.named("name", c.Name, labelKey)
			a.require(c.Expression != "", "expression")
		}),
	}
}

func checkWebhook(a at, w admissionv1.ValidatingWebhook) {
	a.addErrors(validation.IsFullyQualifiedName(a.in("name").path, w.Name))
	requiredOneOf(a, "sideEffects", ptr.Deref(w.SideEffects, ""), "None", "NoneOnDryRun")
	oneOf(a, "failurePolicy", ptr.Deref(w.FailurePolicy, ""), "Fail", "Ignore")
	oneOf(a, "matchPolicy", ptr.Deref(w.MatchPolicy, ""), "Exact", "Equivalent")
	between(a, "timeoutSeconds", w.TimeoutSeconds, 1, 30)
	versions := w.AdmissionReviewVersions
	a.refuse(!slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1"), "admissionReviewVersions", "must list v1 or v1beta1")
	for i, version := range versions {
		a.in("admissionReviewVersions").item(i).named("", version, validation.IsDNS1035Label)
	}
}
