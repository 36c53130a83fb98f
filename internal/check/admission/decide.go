package admission

import (
	"cmp"
	"context"
	"strings"

	celtypes "github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/utils/ptr"
)

// decision is what one validation of a policy says of a request.
type decision struct {
	denies  bool
	message string
}

// decide returns a decision for each validation, none if the policy's conditions leave the request alone, and one if
// the policy fails as a whole. parameter and namespace may be nil.
func (p *policy) decide(
	ctx context.Context, attributes *admission.VersionedAttributes, parameter runtime.Object,
	namespace *corev1.Namespace,
) []decision {
	match := p.matcher.Match(ctx, attributes, parameter, nil)
	if match.Error != nil {
		return []decision{p.onFailure(match.Error)}
	}
	if !match.Matches {
		return nil
	}
	request := cel.CreateAdmissionRequest(attributes.Attributes,
		metav1.GroupVersionResource(attributes.GetResource()), metav1.GroupVersionKind(attributes.VersionedKind))
	bindings := cel.OptionalVariableBindings{VersionedParams: parameter}
	namespace = cel.CreateNamespaceObject(namespace)
	results, budget, err := p.validations.ForInput(ctx, attributes, request, bindings, namespace,
		celconfig.RuntimeCELCostBudget)
	if err != nil {
		return []decision{p.onFailure(err)}
	}
	messages, _, err := p.messages.ForInput(ctx, attributes, request, bindings, namespace, budget)
	decisions := make([]decision, len(results))
	for i, result := range results {
		switch {
		case result.Error != nil || err != nil:
			decisions[i] = p.onFailure(cmp.Or(result.Error, err))
		case result.EvalResult != celtypes.True:
			decisions[i] = decision{denies: true, message: messageOf(p.Value.Spec.Validations[i], messages[i])}
		}
	}
	return decisions
}

func (p *policy) onFailure(err error) decision {
	isIgnored := ptr.Deref(p.Value.Spec.FailurePolicy, admissionv1.Fail) == admissionv1.Ignore
	return decision{denies: !isIgnored, message: err.Error()}
}

// messageOf prefers the message that is computed, if that is one line.
func messageOf(validation admissionv1.Validation, computed cel.EvaluationResult) string {
	text := ""
	if computed.Error == nil && computed.EvalResult != nil {
		text, _ = computed.EvalResult.Value().(string)
		text = strings.TrimSpace(text)
	}
	if strings.Contains(text, "\n") || len(text) > celconfig.MaxEvaluatedMessageExpressionSizeBytes {
		text = ""
	}
	fallback := "failed expression: " + strings.TrimSpace(validation.Expression)
	return cmp.Or(text, strings.TrimSpace(validation.Message), fallback)
}
