package kustomize_test

import (
	"fmt"
	"strings"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/testkit/fixture"
)

const webObjects = `
-- objects.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      initContainers: [{name: migrate}, {name: seed}]
      containers:
      - name: app
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        env: [{name: DB_HOST, value: a}, {name: HOST, value: b}]
        volumeMounts: [{name: tmp, mountPath: /tmp}, {name: data, mountPath: /data}]
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, targetPort: http}]}}
-- endpoints.yaml --
{apiVersion: v1, kind: Endpoints, metadata: {name: web}}
-- cache.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: cache},
 spec: {template: {spec: {containers: [{name: cache}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: numbered}, spec: {ports: [{port: 8080}]}}
-- database.yaml --
{apiVersion: v1, kind: Service, metadata: {name: database}, spec: {ports: [{port: 5432}]}}
`

func podPatch(spec string) string {
	return `{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
		spec: {template: {spec: ` + spec + `}}}'}`
}

func setVariable(name, value string) string {
	path := "spec.template.spec.containers.0.env.[name=" + name + "].value"
	return fmt.Sprintf(`{sourceValue: %s, targets: [{select: {kind: Deployment}, fieldPaths: [%q]}]}`, value, path)
}

func list(field string, items ...string) string {
	return field + ": [" + strings.Join(items, ", ") + "]"
}

func component(name, field string) string {
	return "-- " + name + "/kustomization.yaml --\nkind: Component\n" + field + "\n"
}

func TestAStepIsJudgedByTheOutput(t *testing.T) {
	const labels = "labels: [{pairs: {app: web}, includeSelectors: true}]"
	const deleteWeb = `{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, $patch: delete}'}`
	replace := func(items ...string) string { return list("replacements", items...) }
	host := setVariable("HOST", "x")
	mounts := func(items string) string {
		return list("patches", podPatch("{containers: [{name: app, volumeMounts: ["+items+"]}]}"))
	}
	setsVariable := podPatch("{containers: [{name: app, env: [{name: DB_HOST, value: z}]}]}")
	seedFirst := podPatch("{initContainers: [{name: seed, image: b}]}")
	losesName := podPatch("{containers: [{name: app, ports: [{containerPort: 8080, name: web}]}]}")
	const setsName = `{target: {kind: Deployment},
		patch: '- {op: replace, path: /spec/template/spec/containers/0/ports/0/name, value: web}'}`
	for name, test := range map[string]struct {
		more, field string
		want        finding.Code
	}{
		"a selector for its own Pods":    {"", labels, ""},
		"a selector beside Endpoints":    {"endpoints.yaml", labels, finding.SelectorAdded},
		"a selector for another port":    {"database.yaml", labels, finding.SelectorAdded},
		"an overmatch":                   {"", replace(host), finding.ReplacementOvermatched},
		"an overmatch of an equal value": {"", replace(setVariable("HOST", "a")), ""},
		"an overmatch that is set later": {"", replace(host, setVariable("DB_HOST", "z")), ""},
		"an overmatch that is meant":     {"", replace(host, setVariable("DB_HOST", "x")), ""},
		"an overmatch that was set earlier": {
			"", replace(setVariable("DB_HOST", "z"), host), finding.ReplacementOvermatched,
		},
		"an overmatch that a patch sets": {
			"", "components: [overmatch, set]", "",
		},
		"an overmatch that a patch only moves": {
			"", "components: [overmatch, sidecar]", finding.ReplacementOvermatched,
		},
		"a selector that also finds other Pods": {"cache.yaml", labels, finding.SelectorAdded},
		"damage that is overwritten": {
			"", list("patches", losesName, strings.Replace(setsName, "web", "other", 1)), "",
		},
		"a new order": {"", list("patches", seedFirst), finding.PatchReordered},
		"an order that is restored": {
			"", list("patches", seedFirst, podPatch("{initContainers: [{name: migrate}, {name: seed}]}")), "",
		},
		"a new order in a deleted object": {"", list("patches", seedFirst, deleteWeb), ""},
		"damage":                          {"", list("patches", losesName), finding.PatchMisapplied},
		"damage that is repaired":         {"", list("patches", losesName, setsName), ""},
		"a deletion by name beside all that stays": {
			"", mounts("{name: tmp, mountPath: /tmp}, {name: data, $patch: delete}"), "",
		},
		"a deletion by name that takes the other items too": {
			"", mounts("{name: data, $patch: delete}"), finding.PatchMisapplied,
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := "-- kustomization.yaml --\nresources: [objects.yaml, " + test.more + "]\n" +
				test.field + webObjects +
				component("overmatch", replace(host)) +
				component("set", list("patches", setsVariable)) +
				component("sidecar", list("patches", podPatch("{containers: [{name: sidecar}]}")))
			result, err := build(t, fixture.WriteArchive(t, text), ".", kustomize.Options{AsKustomize: true})
			var got finding.Code
			for _, f := range result.Findings {
				got += f.Code
			}
			if err != nil || got != test.want {
				t.Errorf("got %v, %v, want %q", result.Findings, err, test.want)
			}
		})
	}
}

func TestABlankKeyStaysOnlyWhereItHasAMeaning(t *testing.T) {
	const collector = "opentelemetry.io/v1beta1 OpenTelemetryCollector"
	for _, test := range []struct {
		kind, path string
		stays      bool
	}{
		{"example.com/v1 Pool", "spec.selector.blank", false},
		{"example.com/v1 HelmRelease", "spec.values.blank", false},
		{"helm.toolkit.fluxcd.io/v2 HelmRelease", "spec.values.limits.blank", true},
		{"helm.toolkit.fluxcd.io/v2 HelmRelease", "spec.install.blank", false},
		{collector, "spec.config.receivers.otlp.blank", true},
		{collector, "spec.config.service.blank", false},
		{"v1 ConfigMap", "data.blank", true},
		{"v1 Pod", "spec.nodeSelector.blank", true},
	} {
		apiVersion, kind, _ := strings.Cut(test.kind, " ")
		head := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\n", apiVersion, kind)
		var fields strings.Builder
		for depth, key := range strings.Split(test.path, ".") {
			fields.WriteString(strings.Repeat("  ", depth) + key + ":\n")
		}
		result, err := build(t, fixture.WriteFiles(t, map[string]string{
			"kustomization.yaml": "{resources: [a.yaml], patches: [{path: patch.yaml}]}",
			"a.yaml":             head + fields.String(), "patch.yaml": head + "other: 1",
		}), ".", kustomize.Options{})
		stays := strings.Contains(printed(result), "blank: null")
		if err != nil || stays != test.stays || stays != (len(result.Findings) > 0) {
			t.Errorf("%s %s: %v, %v\n%s", kind, test.path, err, result.Findings, printed(result))
		}
	}
}

func TestAnObjectThatDoublesIsRefused(t *testing.T) {
	spec := "{a: " + strings.Repeat("x", 9999) + "}"
	thing := "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: " + spec + "}"
	var operations, patches, replacements []string
	for i := range 40 {
		operation := fmt.Sprintf(`{"op": "copy", "from": "/spec", "path": "/spec/k%d"}`, i)
		operations = append(operations, operation)
		patches = append(patches, "{target: {kind: Thing}, patch: '["+operation+"]'}")
		replacements = append(replacements, fmt.Sprintf("{source: {kind: Thing, fieldPath: spec}, "+
			"targets: [{select: {kind: Thing}, fieldPaths: [spec.k%d], options: {create: true}}]}", i))
	}
	for _, field := range []string{
		"patches: [{target: {kind: Thing}, patch: '[" + strings.Join(operations, ", ") + "]'}]",
		list("patches", patches...), list("replacements", replacements...),
	} {
		_, err := build(t, fixture.WriteFiles(t, map[string]string{
			"kustomization.yaml": "resources: [a.yaml]\n" + field,
			"a.yaml":             thing,
		}), ".", kustomize.Options{})
		fixture.WantError(t, err, "the limit of 3 MiB")
	}
}
