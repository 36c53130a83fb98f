package flux_test

import (
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/testkit/fixture"
)

func TestFlattenTellsFluxWhatHelmWouldDo(t *testing.T) {
	for annotation, want := range map[string]struct{ key, value string }{
		"helm.sh/hook: pre-install":               {"ssa", "IfNotPresent"},
		`helm.sh/hook: "pre-install,pre-upgrade"`: {"force", "enabled"},
		"helm.sh/resource-policy: keep":           {"prune", "disabled"},
	} {
		drafts, _, err := flux.Flatten(fixture.Drafts(t, "{apiVersion: batch/v1, kind: Job, metadata: {name: a, annotations: {"+annotation+"}}}"), nil)
		if err != nil || len(drafts) != 1 || drafts[0].Annotation("kustomize.toolkit.fluxcd.io/"+want.key) != want.value {
			t.Errorf("%s: got %v, %v", annotation, drafts, err)
		}
	}
}

func TestFlattenDropsADeleteHook(t *testing.T) {
	drafts, findings, err := flux.Flatten(fixture.Drafts(t, "{apiVersion: batch/v1, kind: Job, metadata: {name: a, annotations: {helm.sh/hook: pre-delete}}}"), nil)
	if err != nil || len(drafts) != 0 || len(findings) != 1 || findings[0].Code != finding.HookDropped {
		t.Errorf("got %v, %v, %v", drafts, findings, err)
	}
}

func TestFlattenMergesOnlyEqualCopies(t *testing.T) {
	const role = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a"
	if drafts, _, err := flux.Flatten(fixture.Drafts(t, role+"}}\n"+role+", namespace: stray}}"), nil); err != nil || len(drafts) != 1 {
		t.Errorf("got %v, %v", drafts, err)
	}
	_, _, err := flux.Flatten(fixture.Drafts(t, role+"}}\n"+role+"}, rules: []}"), nil)
	fixture.WantError(t, err, "the two differ")
}

func TestSubstitute(t *testing.T) {
	for _, test := range []struct{ annotations, value, want string }{
		{"", "${REGION}", "west"},
		{"", "${ZONE:=first}", "first"},
		{"", "$${REGION}", "${REGION}"},
		{"kustomize.toolkit.fluxcd.io/substitute: disabled", "${REGION}", "${REGION}"},
	} {
		drafts, _, err := flux.Variables{"REGION": "west"}.Substitute(fixture.Drafts(t,
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {"+test.annotations+"}}, data: {key: '"+test.value+"'}}"))
		if err != nil || manifest.GetString(drafts[0].Fields, "data", "key") != test.want {
			t.Errorf("%+v: got %v, %v", test, drafts, err)
		}
	}
	_, _, err := flux.Variables{"REGION": "west"}.Substitute(fixture.Drafts(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key: '${UNSET}'}}"))
	fixture.WantError(t, err, "UNSET")
}
