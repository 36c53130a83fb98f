package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"gitops-build/internal/check/admission"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/testkit/fixture"
)

func modelOf(t *testing.T, objects ...string) *reconcile.Model {
	set := fixture.Set(t, strings.Join(objects, "\n---\n"))
	state := &cluster.State{Units: cluster.UnitsByOwner(cluster.Target, set), Objects: set}
	return reconcile.New(cluster.NewIndex(state))
}

func object(apiVersion, kind, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, namespace: shop}, spec: {%s}}",
		apiVersion, kind, spec)
}

func deployment(spec, resources string) string {
	return object("apps/v1", "Deployment",
		"template: {spec: {containers: [{name: a, image: a, resources: {"+resources+"}}]}}, "+spec)
}

// fieldsOf returns what tells some findings apart.
func fieldsOf(findings finding.List) string {
	var fields []string
	for _, f := range findings {
		fields = append(fields, strings.TrimPrefix(f.Field, "the container a "))
	}
	return strings.Join(fields, ", ")
}

func TestLimitRanges(t *testing.T) {
	for _, test := range []struct{ limit, resources, want string }{
		{"type: Container, default: {cpu: 1}", "requests: {cpu: 1}", ""},
		{"type: Container, default: {cpu: 1}", "requests: {cpu: 2}", "default cpu"},
		{"type: Container, default: {cpu: 1}", "limits: {cpu: 2}", ""},
		// The maximum is also the default limit.
		{"type: Container, max: {cpu: 1}", "", ""},
		{"type: Container, max: {cpu: 1}", "limits: {cpu: 2}", "max cpu"},
		{"type: Container, min: {cpu: 1}", "", ""},
		{"type: Container, min: {cpu: 1}", "limits: {cpu: 500m}", "min cpu"},
		{"type: Container, maxLimitRequestRatio: {cpu: 2}", "requests: {cpu: 1}, limits: {cpu: 2}", ""},
		{"type: Container, maxLimitRequestRatio: {cpu: 2}", "requests: {cpu: 1}, limits: {cpu: 2001m}", "ratio cpu"},
		{"type: Pod, max: {cpu: 1}", "", "the Pod max cpu"},
	} {
		m := modelOf(t, object("v1", "LimitRange", "limits: [{"+test.limit+"}]"), deployment("", test.resources))
		if got := fieldsOf(admission.Cluster{Model: m}.LimitRanges()); got != test.want {
			t.Errorf("%s under %s: got %q, want %q", test.resources, test.limit, got, test.want)
		}
	}
}

func TestQuotas(t *testing.T) {
	const (
		atRest  = "cpu"
		rollout = "cpu Deployment/shop/a"
	)
	quota := object("v1", "ResourceQuota", "hard: {cpu: 4}")
	cpu := func(spec, amount string) string { return deployment(spec, "limits: {cpu: "+amount+"}") }
	autoscaler := object("autoscaling/v2", "HorizontalPodAutoscaler",
		"minReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}")
	for name, test := range map[string]struct{ before, after, want string }{
		"scaling to the limit":       {cpu("replicas: 1", "1"), cpu("replicas: 4", "1"), ""},
		"scaling past it":            {cpu("replicas: 1", "1"), cpu("replicas: 5", "1"), atRest},
		"an autoscaler's minimum":    {cpu("", "1"), cpu("", "1") + "\n---\n" + autoscaler, atRest},
		"the first step is too much": {cpu("replicas: 2", "2"), cpu("replicas: 2", "1"), rollout},
		"the last step is too much":  {cpu("replicas: 2", "1"), cpu("replicas: 2", "2"), rollout},
		"each step just fits":        {cpu("replicas: 2", "1"), cpu("replicas: 2", "1500m"), ""},
		"of four, one may stop":      {cpu("replicas: 4", "1"), cpu("replicas: 4", "900m"), ""},
		"all stop first":             {cpu("", "3"), cpu("strategy: {type: Recreate}", "4"), ""},
	} {
		change := reconcile.NewChange(modelOf(t, quota, test.before), modelOf(t, quota, test.after))
		if got := fieldsOf(admission.Cluster{Model: change.After, Change: change}.Quotas()); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
