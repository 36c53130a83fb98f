package kustomize_test

import (
	"strings"
	"testing"

	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/testkit/fixture"
)

func TestPatchReachesEveryHookOfOneName(t *testing.T) {
	for _, patch := range []string{
		`{target: {kind: Job, name: migrate}, patch: '- {op: add, path: /spec/backoffLimit, value: 9}'}`,
		`{patch: '{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {backoffLimit: 9}}'}`,
	} {
		result, err := build(t, fixture.WriteArchive(t, `
-- kustomization.yaml --
helmCharts: [{name: chart.yaml, namespace: team}]
patches: [`+patch+`]
-- chart.yaml --
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}, spec: {}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-delete}}, spec: {}}
`), ".", kustomize.Options{})
		if err != nil || strings.Count(printed(result), "backoffLimit: 9") != 2 {
			t.Errorf("%s: %v\n%s", patch, err, printed(result))
		}
	}
}

// A patch may name a chart's object with or without the namespace that was filled in.
func TestFilledNamespaceCostsNoPatchAndNoReference(t *testing.T) {
	for _, namespace := range []string{"", "team"} {
		result, err := build(t, fixture.WriteArchive(t, `
-- kustomization.yaml --
helmCharts: [{name: chart.yaml, namespace: team}]
configMapGenerator: [{name: settings, literals: [a=b]}]
patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: "`+namespace+`"}, spec: {replicas: 2}}'}]
-- chart.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, envFrom: [{configMapRef: {name: settings}}]}]}}}}
`), ".", kustomize.Options{})
		if got := printed(result); err != nil || strings.Count(got, "name: settings-") != 2 || !strings.Contains(got, "namespace: team\nspec:\n  replicas: 2") {
			t.Errorf("with the namespace %q: %v\n%s", namespace, err, got)
		}
	}
}
