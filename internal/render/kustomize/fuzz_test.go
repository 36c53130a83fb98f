package kustomize_test

import (
	"strings"
	"testing"

	"gitops-build/internal/fault"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

const fuzzedObjects = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, image: "a:1", ports: [{containerPort: 80}], envFrom: [{configMapRef: {name: c}}]}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, annotations: {b: c}}}
`

// FuzzBuild checks that any kustomization gives objects, or an error with a fix.
func FuzzBuild(f *testing.F) {
	for _, seed := range []string{
		"namePrefix: p-\nnamespace: n\nimages: [{name: a, newTag: '2'}]\nlabels: [{pairs: {a: b}, includeSelectors: true}]",
		"configMapGenerator: [{name: c, literals: [a=b], envs: [a.env], behavior: create}]\nreplicas: [{name: a, count: 2}]",
		`patches: [{patch: "{kind: Deployment, apiVersion: apps/v1, metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, $patch: replace, ports: [{containerPort: 80}]}]}}}}"}]`,
		`patches: [{target: {kind: Service, name: a.*}, patch: '[{"op": "move", "from": "/metadata/annotations", "path": "/spec"}]'}]`,
		"replacements: [{source: {kind: Service, fieldPath: metadata.name}, targets: [{select: {kind: Deployment}, fieldPaths: ['spec.template.spec.containers.[name=a].image'], options: {delimiter: ':', index: 1, create: true}}]}]",
		"vars: [{name: A, objref: {apiVersion: v1, kind: Service, name: a}}]\nsortOptions: {order: fifo}\nbuildMetadata: [originAnnotations]",
	} {
		f.Add("resources: [all.yaml]\n"+seed, fuzzedObjects)
	}
	f.Fuzz(func(t *testing.T, text, objects string) {
		root := fixture.WriteFiles(t, map[string]string{"kustomization.yaml": text, "all.yaml": objects, "a.env": "A=\"b\"\n"})
		k, err := kustomization.Load(t.Context(), (&workspace.Workspace{Offline: true}).Reader(workspace.Scope{Root: root}), root)
		if err == nil {
			_, err = kustomize.Build(t.Context(), k, kustomize.Options{
				Charts: fakeCharts{}, Plugins: fakePlugin(strings.Clone), Secrets: ksops.New(new(secret.Keys).Vault(secret.Placeholder), k),
			})
		}
		if err != nil && fault.Fix(err) == "" {
			t.Errorf("the error has no fix: %v", err)
		}
	})
}
