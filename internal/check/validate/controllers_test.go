package validate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/testkit/fixture"
)

// invalidFields returns the fields of an object that are not valid, and marks those that are uncertain with a "?".
func invalidFields(t *testing.T, settings Settings, object string) string {
	validator := New(Cluster{Index: outside(nil), Settings: settings}, &Schemas{})
	var fields []string
	for _, problem := range validator.Validate(t.Context(), fixture.Set(t, object)[0], Options{}).Problems {
		if problem.Code == finding.InvalidObject && problem.Text != "is required" {
			fields = append(fields, problem.Field+map[bool]string{true: "?"}[problem.IsUncertain])
		}
	}
	return strings.Join(slices.Compact(fields), " ")
}

func TestWhatOnlyAControllerRefuses(t *testing.T) {
	const source = "source.toolkit.fluxcd.io/v1"
	settings := Settings{LeavesVariables: true}
	for _, test := range []struct{ apiVersion, kind, spec, field, good, bad string }{
		{
			"kustomize.toolkit.fluxcd.io/v1", "Kustomization",
			`sourceRef: {kind: Bucket, name: a}, healthCheckExprs: [{apiVersion: a/v1, kind: A, current: "%s"}]`,
			"spec.healthCheckExprs[0].current", "status.?phase.orValue('') == 'Ready'", "status.phase = 'Ready'",
		},
		{source, "HelmRepository", "url: 'oci://example.com/a', type: %s", "spec.type", "oci", "default"},
		{source, "HelmRepository", "url: '%s://example.com/a', type: oci", "spec.url", "oci", "https"},
		{source, "OCIRepository", "url: 'oci://example.com:5000/%s'", "spec.url", "a", "a:1"},
		{source, "OCIRepository", "url: 'oci://example.com/a', ref: {semver: '%s'}", "spec.ref.semver", "${V}", "new"},
		{source, "GitRepository", "url: 'https://example.com', ref: {semver: '%s'}", "spec.ref.semver", "1.x", "main"},
		{
			"notification.toolkit.fluxcd.io/v1beta3", "Alert", "exclusionList: ['%s']",
			"spec.exclusionList[0]", "a.*", "*a",
		},
	} {
		object := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {%s}}",
			test.apiVersion, test.kind, test.spec)
		for value, want := range map[string]string{test.good: "", test.bad: test.field} {
			if got := invalidFields(t, settings, fmt.Sprintf(object, value)); got != want {
				t.Errorf("%s with %s: got %q, want %q", test.kind, value, got, want)
			}
		}
	}
}

func TestRulesFollowTheVersionOfKubernetes(t *testing.T) {
	const (
		hostBits = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, " +
			"spec: {egress: [{to: [{ipBlock: {cidr: 192.168.1.5/24}}]}]}}"
		cidrField = "spec.egress[0].to[0].ipBlock.cidr"
		toZero    = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, " +
			"spec: {minReplicas: 0, maxReplicas: 1, " +
			"scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, %s}}"
		external = "metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]"
	)
	for _, test := range []struct {
		minor        int
		object, want string
	}{
		{35, hostBits, ""},
		{36, hostBits, cidrField},
		{0, hostBits, cidrField + "?"},
		{35, fmt.Sprintf(toZero, external), "spec.minReplicas"},
		{0, fmt.Sprintf(toZero, external), ""},
		{0, fmt.Sprintf(toZero, ""), "spec.minReplicas"},
	} {
		if got := invalidFields(t, Settings{Minor: test.minor}, test.object); got != test.want {
			t.Errorf("1.%d: %s: got %q, want %q", test.minor, test.object, got, test.want)
		}
	}
}
