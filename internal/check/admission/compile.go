package admission

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	celgo "github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// policy is a ValidatingAdmissionPolicy, compiled as the API server compiles it.
type policy struct {
	reconcile.With[*admissionv1.ValidatingAdmissionPolicy]
	matcher matchconditions.Matcher
	// validations has a condition for each of the policy's, and messages its messageExpression or nil.
	validations, messages cel.ConditionEvaluator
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
		named := expression{variable.Name, variable.Expression, []*celgo.Type{celgo.AnyType, celgo.DynType}}
		compiled := compiler.CompileAndStoreVariable(named, declared, mode)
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
		validations = append(validations, expression{text: v.Expression, types: []*celgo.Type{celgo.BoolType}})
		messages = append(messages, nil)
		if v.MessageExpression != "" {
			messages[len(messages)-1] = expression{text: v.MessageExpression, types: []*celgo.Type{celgo.StringType}}
		}
	}
	build := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		compiled := compiler.CompileCondition(expressions, declared, mode)
		for _, err := range compiled.CompilationErrors() {
			p.mistake = cmp.Or(p.mistake, firstLine(err))
		}
		return compiled
	}
	p.matcher = matchconditions.NewMatcher(build(conditions), spec.FailurePolicy, "policy", "validate", p.Key.Name)
	p.validations = build(validations)
	p.messages = build(messages)
	return p, nil
}

// expression is a piece of CEL, and the types that it may have. Only a variable has a name.
type expression struct {
	name, text string
	types      []*celgo.Type
}

func (e expression) GetName() string            { return e.name }
func (e expression) GetExpression() string      { return e.text }
func (e expression) ReturnTypes() []*celgo.Type { return e.types }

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
