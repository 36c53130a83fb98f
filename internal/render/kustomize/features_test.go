package kustomize_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/testkit/fixture"
)

const sharedObjects = `
-- objects.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {path: a/b}}
spec:
  template:
    spec:
      containers: [{name: app, image: "app:1", args: [$(PORT)]}]
      volumes: [{name: v, secret: {secretName: token}}]
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {a: b}}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
apiVersion: example.com/v1
kind: Bee
metadata: {name: bee}
spec: {secretRef: {name: token}, selector: {}, settings: '{"level": "low"}'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bees.example.com}
spec:
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        description: A bee.
`

// The random trees do not reach these fields and builtin plugins.
var features = map[string]string{
	"crds": `{resources: [objects.yaml], crds: [bee.json], namePrefix: a-, commonLabels: {app: x}}
-- bee.json --
{"example.com/v1.Bee": {"Schema": {"properties": {"apiVersion": {}, "kind": {}, "metadata": {}, "spec": {"$ref": "example.com/v1.BeeSpec"}}}},
 "example.com/v1.BeeSpec": {"Schema": {"properties": {"selector": {"x-kubernetes-label-selector": ""},
  "secretRef": {"x-kubernetes-object-ref-api-version": "v1", "x-kubernetes-object-ref-kind": "Secret"}}}}}`,
	"vars":         `{resources: [objects.yaml], vars: [{name: PORT, objref: {apiVersion: v1, kind: Service, name: web}, fieldref: {fieldPath: "spec.ports[0].port"}}]}`,
	"legacy order": `{resources: [objects.yaml], sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Bee], orderLast: [Secret]}}}`,
	"fifo order":   `{resources: [objects.yaml], sortOptions: {order: fifo}}`,
	"stringData":   `{resources: [objects.yaml], secretGenerator: [{name: token, behavior: merge, literals: [c=d]}]}`,
	"source value": `{resources: [objects.yaml], replacements: [{sourceValue: high, targets: [{select: {kind: Bee}, fieldPaths: [spec.settings.level]}]}]}`,
	"replacement file": `{resources: [objects.yaml], replacements: [{path: r.yaml}]}
-- r.yaml --
source: {kind: CustomResourceDefinition, fieldPath: spec.versions.0.schema.openAPIV3Schema.description, options: {delimiter: " ", index: 1}}
targets: [{select: {name: web}, reject: [{kind: Service}], fieldPaths: [metadata.annotations.path], options: {delimiter: /, index: -1}}]`,
	"patches beside and in a schema": `
resources: [objects.yaml]
patches:
- {target: {name: bees.example.com}, patch: '- {op: replace, path: /spec/versions/0/served, value: false}'}
- {target: {name: bees.example.com}, patch: '- {op: add, path: /spec/versions/0/schema/openAPIV3Schema/type, value: object}'}`,
	"a CRD that becomes another kind": `
resources: [objects.yaml]
patches: [{target: {name: bees.example.com}, patch: '- {op: replace, path: /kind, value: Other}'}]`,
	"builtin generators": `{generators: [g.yaml]}
-- g.yaml --
{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a, namespace: b}, literals: [a=1], options: {immutable: true}}
---
{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, name: other, type: x/y, files: [g.yaml]}
---
apiVersion: builtin
kind: IAMPolicyGenerator
metadata: {name: i}
cloud: gke
kubernetesService: {name: k, namespace: space}
serviceAccount: {name: s, projectId: p}`,
	"builtin transformers": `{resources: [objects.yaml], transformers: [t.yaml], buildMetadata: [originAnnotations, transformerAnnotations]}
-- t.yaml --
{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a}, annotations: {a: b}, fieldSpecs: [{path: metadata/annotations, create: true}]}
---
{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: a}, imageTag: {name: app, newTag: "2"}}
---
{apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: web, count: 2}, fieldSpecs: [{kind: Deployment, path: spec/replicas, create: true}]}
---
{apiVersion: builtin, kind: PatchJson6902Transformer, metadata: {name: a}, target: {name: bee}, jsonOp: '[{"op": "add", "path": "/spec/a", "value": 1}]'}
---
{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, patches: '{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}'}
---
{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, value: shop, targets: [{fieldPath: metadata/namespace}, {selector: {kind: Deployment}, fieldPath: metadata/annotations/path, filePathPosition: 2}]}
---
{apiVersion: builtin, kind: SuffixTransformer, metadata: {name: a}, suffix: -s, fieldSpecs: [{path: metadata/name}]}
---
{apiVersion: builtin, kind: HashTransformer, metadata: {name: a}}`,
	"configs from a base": `{resources: [objects.yaml], transformers: [configs]}
-- configs/kustomization.yaml --
{resources: [t.yaml], namespace: patched}
-- configs/t.yaml --
{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: a, annotations: {config.kubernetes.io/local-config: "true"}}}`,
	"a schema in a comment": `{resources: [hive.yaml], patches: [{path: p.yaml}]}
-- hive.yaml --
apiVersion: example.com/v1
kind: Hive
metadata: {name: a}
bees: # {"type":"array","items":{"type":"object"},"x-kubernetes-patch-merge-key":"name","x-kubernetes-patch-strategy":"merge"}
- name: a
-- p.yaml --
{apiVersion: example.com/v1, kind: Hive, metadata: {name: a}, bees: [{name: b}]}`,
}

func TestFeaturesEqualKustomize(t *testing.T) {
	silenceOracle(t)
	for name, archive := range features {
		t.Run(name, func(t *testing.T) {
			root := fixture.WriteArchive(t, "-- kustomization.yaml --\n"+archive+sharedObjects)
			want, err := oracle(root)
			if err != nil {
				t.Fatal(err)
			}
			for _, asKustomize := range []bool{true, false} {
				result, err := build(t, root, ".", kustomize.Options{AsKustomize: asKustomize})
				if got := printed(result); err != nil || got != want {
					t.Errorf("as kustomize %v: %v\n%s", asKustomize, err, diff.Diff("kustomize", []byte(want), "ours", []byte(got)))
				}
			}
		})
	}
}
