package kustomize_test

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/testkit/fixture"
)

const workloads = `
-- objects.yaml --
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  volumeClaimTemplates: [{metadata: {name: data}}]
  template:
    spec:
      containers: [{name: app, env: [{name: DB_HOST, value: a}, {name: HOST, value: b}]}]
---
{apiVersion: v1, kind: Service, metadata: {name: external}, spec: {type: ExternalName}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec: {valuesFrom: [{kind: ConfigMap, name: values}], values: {existingSecret: token, secretKey: key, name: other}}
`

func TestWarnings(t *testing.T) {
	replacement := func(item string) string {
		return `replacements: [{sourceValue: x, targets: [{select: {name: db}, fieldPaths: ["spec.template.spec.containers.0.env.` + item + `.value"]}]}]`
	}
	for _, test := range []struct {
		field string
		// want is in the one warning, or is empty if there is none.
		want string
	}{
		{`labels: [{pairs: {a: b}, includeTemplates: true}]`, "does not label the volumeClaimTemplates of StatefulSet/db"},
		{`labels: [{pairs: {a: b}, includeTemplates: true, includeVolumeClaimTemplates: false}]`, ""},
		{`labels: [{pairs: {a: b}, includeTemplates: true, includeSelectors: true}]`, ""},
		{replacement("[name=HOST]"), "[name=HOST] in a replacement's field path also matches DB_HOST in StatefulSet/db"},
		{replacement("[name=^HOST$]"), ""},
		{replacement("[name=DB_HOST]"), ""},
		{`configMapGenerator: [{name: values}]`, "spec.valuesFrom[name=values].name of HelmRelease/web names the ConfigMap values"},
		{`configMapGenerator: [{name: values, options: {disableNameSuffixHash: true}}]`, ""},
		{`secretGenerator: [{name: token}]`, "spec.values.existingSecret of HelmRelease/web names the Secret token"},
		{`secretGenerator: [{name: values}, {name: key}, {name: other}]`, ""},
		{`patches: [{target: {name: dbb}, patch: '- {op: remove, path: /spec}'}]`, "kustomization.yaml:2: the inline patch (name dbb) matches no object"},
		{`patches: [{target: {name: db}, patch: '# nothing'}]`, "the inline patch is empty"},
	} {
		result, err := build(t, fixture.WriteArchive(t, "-- kustomization.yaml --\nresources: [objects.yaml]\n"+test.field+workloads), ".", kustomize.Options{})
		if err != nil {
			t.Fatalf("%s: %v", test.field, err)
		}
		warnings := slices.DeleteFunc(result.Findings,
			func(f finding.Finding) bool { return f.Severity == finding.Note })
		if test.want == "" && len(warnings) > 0 || test.want != "" && (len(warnings) != 1 || !strings.Contains(warnings[0].Message, test.want)) {
			t.Errorf("%s: the warnings are %v, want %q", test.field, warnings, test.want)
		}
	}
}

func TestSharedPatchIsUnmatchedOnlyIfItNeverMatches(t *testing.T) {
	result, err := build(t, fixture.WriteArchive(t, `
-- top/kustomization.yaml --
resources: [../a, ../b]
-- a/kustomization.yaml --
{configMapGenerator: [{name: a}], components: [../shared]}
-- b/kustomization.yaml --
{secretGenerator: [{name: b}], components: [../shared]}
-- shared/kustomization.yaml --
{kind: Component, patches: [{target: {kind: Secret}, patch: '- {op: add, path: /immutable, value: true}'}]}
`), "top", kustomize.Options{})
	if err != nil || len(result.Findings) > 0 {
		t.Errorf("got %v, %v", result.Findings, err)
	}
}

// Each tree gives `right` by default, and `wrong` with a warning as kustomize.
func TestCorrections(t *testing.T) {
	for name, test := range map[string]struct{ archive, right, wrong string }{
		"a targeted patch deletes an annotation": {`
resources: [a.yaml]
patches: [{target: {kind: Pod}, patch: '{kind: Pod, metadata: {name: x, annotations: {gone: null}}}'}]
-- a.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {gone: soon}}}`, "metadata:\n  name: a\n", `gone: "null"`},
		"a number replaces a quoted port name": {`
resources: [a.yaml]
patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80, targetPort: 81}]}}'}]
-- a.yaml --
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80, targetPort: "http"}]}}`, "targetPort: 81", `targetPort: "81"`},
		"a JSON patch has two documents": {`
resources: [a.yaml]
patches: [{target: {kind: Pod}, patch: "- {op: add, path: /x, value: 1}\n---\n- {op: add, path: /x, value: 2}"}]
-- a.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a}}`, "x: 2", "x: 1"},
		"a file of replacements has two documents": {`
resources: [a.yaml]
replacements: [{path: r.yaml}]
-- r.yaml --
{sourceValue: first, targets: [{select: {}, fieldPaths: [x]}]}
---
{sourceValue: second, targets: [{select: {}, fieldPaths: [x]}]}
-- a.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a}, x: old}`, "x: second", "x: first"},
		"a user has the name of a ServiceAccount": {`
resources: [a.yaml]
namePrefix: p-
-- a.yaml --
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, subjects: [{kind: User, name: a}]}`, "kind: User\n  name: a", "kind: User\n  name: p-a"},
		"a new name is another object's old one": {`
resources: [a.yaml]
namePrefix: p-
-- a.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: p-a}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: b}, spec: {tls: [{secretName: a}]}}`, "secretName: p-a", "secretName: p-p-a"},
	} {
		root := fixture.WriteArchive(t, "-- kustomization.yaml --"+test.archive)
		for _, mode := range []struct {
			asKustomize bool
			want        string
			severity    finding.Severity
		}{{false, test.right, finding.Note}, {true, test.wrong, finding.Warning}} {
			result, err := build(t, root, ".", kustomize.Options{AsKustomize: mode.asKustomize})
			if err != nil || !strings.Contains(printed(result), mode.want) || len(result.Findings) != 1 || result.Findings[0].Severity != mode.severity {
				t.Errorf("%s, as kustomize %v: want %q and a %s, got %v, %v:\n%s", name, mode.asKustomize, mode.want, mode.severity, err, result.Findings, printed(result))
			}
		}
	}
}

func TestErrorsQuoteNoValues(t *testing.T) {
	for field, want := range map[string]string{
		`patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {password: [hunter2]}}'}]`:                                 "wrong node kind",
		`replacements: [{source: {name: a, fieldPath: data.password, options: {delimiter: /, index: 3}}, targets: [{select: {}}]}]`:                 "has no part 3",
		`replacements: [{source: {name: a, fieldPath: data.password}, targets: [{select: {}, fieldPaths: [data.port]}]}]`:                           "does not fit its YAML type",
		`patches: [{target: {name: a}, patch: '- {op: test, path: /data/password, value: hunter2hunter2}'}]`:                                        "/data/password",
		`configMapGenerator: [{name: b, literals: [a=hunter2, hunter2]}]`:                                                                           "not of the form key=value",
		"configMapGenerator: [{name: b, envs: [long.env]}]\n-- long.env --\nA=b\nB=" + strings.Repeat("hunter2", 10000) + "\nC=lost in kustomize\n": "long.env:2: the line is longer than the limit",
	} {
		_, err := build(t, fixture.WriteArchive(t, "-- kustomization.yaml --\nresources: [a.yaml]\n"+field+`
-- a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {password: hunter2, port: 80}}`), ".", kustomize.Options{})
		if fixture.WantError(t, err, want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}
