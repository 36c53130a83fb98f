package admission

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// policy is a ValidatingAdmissionPolicy, compiled as the API server compiles it.
type policy struct {
	reconcile.With[*admissionv1.ValidatingAdmissionPolicy]
	validator validating.Validator
	// expressions joins the text of them all, and shared that of the variables and conditions.
	expressions, shared string
	// mistake says why an expression does not compile, or is "".
	mistake string
}

var celEnvironment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

func compile(object reconcile.With[*admissionv1.ValidatingAdmissionPolicy]) (*policy, error) {
	compiler, err := cel.NewCompositedCompiler(celEnvironment())
	if err != nil {
		return nil, fmt.Errorf("cannot compile %s: %w", object.ID, err)
	}
	const mode = environment.StoredExpressions
	spec := object.Value.Spec
	p := &policy{With: object}
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	for _, variable := range spec.Variables {
		p.shared += variable.Expression + "\n"
		compiled := compiler.CompileAndStoreVariable(new(validating.Variable(variable)), declared, mode)
		if compiled.Error != nil {
			p.mistake = cmp.Or(p.mistake, firstLine(compiled.Error))
		}
	}
	var conditions, validations, messages []cel.ExpressionAccessor
	for _, condition := range spec.MatchConditions {
		p.shared += condition.Expression + "\n"
		conditions = append(conditions, new(matchconditions.MatchCondition(condition)))
	}
	p.expressions = p.shared
	for _, v := range spec.Validations {
		p.expressions += v.Expression + "\n"
		validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message})
		messages = append(messages, nil)
		if v.MessageExpression != "" {
			messages[len(messages)-1] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	build := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		compiled := compiler.CompileCondition(expressions, declared, mode)
		for _, err := range compiled.CompilationErrors() {
			p.mistake = cmp.Or(p.mistake, firstLine(err))
		}
		return compiled
	}
	matcher := matchconditions.NewMatcher(build(conditions), spec.FailurePolicy, "policy", "validate", p.Key.Name)
	p.validator = validating.NewValidator(build(validations), matcher, build(nil), build(messages),
		spec.FailurePolicy, nil)
	return p, nil
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// textOf returns the expressions behind one of a request's decisions. A failure of the whole policy is one decision.
func (p *policy) textOf(decision, decisions int) string {
	if validations := p.Value.Spec.Validations; decisions == len(validations) {
		return p.shared + validations[decision].Expression
	}
	return p.expressions
}

// parameterGroup returns the API group of a policy that has a paramKind.
func (p *policy) parameterGroup() string {
	return manifest.IDOf(manifest.Map{"apiVersion": p.Value.Spec.ParamKind.APIVersion}).Group
}
