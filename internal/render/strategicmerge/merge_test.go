package strategicmerge_test

import (
	"encoding/json"
	"strings"
	"testing"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/strategicmerge"
)

var schemas = (*strategicmerge.Schemas)(nil).With(openapi.Schema().Definitions)

// withSpec returns an object of a kind in the core group. An unknown kind has no schema.
func withSpec(t *testing.T, kind, spec string) *yaml.Node {
	t.Helper()
	roots, err := manifest.Document{Text: []byte("{apiVersion: v1, kind: " + kind + ", spec: " + spec + "}")}.Nodes()
	if err != nil {
		t.Fatal(err)
	}
	return roots[0]
}

func text(t *testing.T, node *yaml.Node) string {
	t.Helper()
	fields, err := manifest.Tree{Root: node}.Fields()
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(fields["spec"])
	return string(data)
}

func TestMerge(t *testing.T) {
	for _, test := range []struct{ kind, object, patch, want string }{
		{"Pod", `{containers: [{name: a}, {name: b, image: old}]}`, `{containers: [{name: c}, {name: b, image: new}]}`, `{containers: [{name: c}, {name: b, image: new}, {name: a}]}`},
		{"Pod", `{containers: [{name: a}, {name: b}]}`, `{containers: [{name: a, $patch: delete}]}`, `{containers: [{name: b}]}`},
		{"Pod", `{containers: [{name: a}]}`, `{containers: [{name: b}, {$patch: replace}]}`, `{containers: [{name: b}]}`},
		{"Pod", `{containers: [{name: a}], hostPID: true}`, `{containers: [{$patch: delete}], hostPID: null}`, `{}`},
		{"Pod", `{containers: [{name: a}]}`, `{containers: []}`, `{containers: [{name: a}]}`},
		{"Pod", `{containers: [{name: a, image: x}]}`, `{containers: [{name: a, $patch: delete}, {name: a, tty: true}]}`, `{containers: [{name: a, tty: true}]}`},
		{"Pod", `{volumes: [{name: a, emptyDir: {}}]}`, `{volumes: [{name: a, $retainKeys: [name, nfs], nfs: {path: /}}]}`, `{volumes: [{name: a, nfs: {path: /}}]}`},
		{"Pod", `{volumes: [{name: a}, {name: b}]}`, `{$setElementOrder/volumes: [{name: a}, {name: b}], volumes: [{name: b, nfs: {}}]}`, `{volumes: [{name: a}, {name: b, nfs: {}}]}`},
		{"Pod", `{hostAliases: [{ip: a, hostnames: [x]}, {ip: a, hostnames: [z]}]}`, `{hostname: 10}`, `{hostname: "10", hostAliases: [{ip: a, hostnames: [x]}, {ip: a, hostnames: [z]}]}`},
		{"Node", `{podCIDRs: [a, b]}`, `{podCIDRs: [c, a], $deleteFromPrimitiveList/podCIDRs: [b]}`, `{podCIDRs: [c, a]}`},
		{"Service", `{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}`, `{ports: [{port: 53, name: a}]}`, `{ports: [{port: 53, protocol: TCP, name: a}, {port: 53, protocol: UDP}]}`},
		{"Service", `{ports: [{port: 53, protocol: UDP}]}`, `{ports: [{port: 53, name: a}]}`, `{ports: [{port: 53, protocol: UDP, name: a}]}`},
		{"Service", `{ports: [{port: 53}]}`, `{ports: [{port: 53, protocol: UDP}]}`, `{ports: [{port: 53, protocol: UDP}, {port: 53}]}`},
		{"Service", `{ports: [{port: 53, protocol: UDP}]}`, `{ports: [{port: 53}, {port: 53, protocol: UDP, name: a}]}`, `{ports: [{port: 53}, {port: 53, protocol: UDP, name: a}]}`},
		{"Custom", `{list: [{name: a}], keep: null, map: {a: 1}}`, `{list: [{$patch: replace}, {name: b, c: null}], map: {$patch: replace, b: 2}}`, `{list: [{name: b, c: null}], keep: null, map: {b: 2}}`},
		{"Custom", `{pod: {apiVersion: v1, kind: Pod, spec: {volumes: [{name: a}]}}}`, `{pod: {spec: {volumes: [{name: b}]}}}`, `{pod: {apiVersion: v1, kind: Pod, spec: {volumes: [{name: b}, {name: a}]}}}`},
	} {
		object := withSpec(t, test.kind, test.object)
		before := text(t, object)
		merged, err := schemas.Merge(object, withSpec(t, test.kind, test.patch))
		if err != nil {
			t.Errorf("%s: %v", test.patch, err)
		} else if got, want := text(t, merged), text(t, withSpec(t, test.kind, test.want)); got != want || text(t, object) != before {
			t.Errorf("%s on %s\n got %s\nwant %s, and the object as it was", test.patch, test.object, got, want)
		}
	}
}

func TestPatchWithNoRightResult(t *testing.T) {
	for patch, want := range map[string]string{
		`{containers: [{name: a, env: [{value: x}]}]}`:         "spec.containers[name=a].env: item 1 of the patch has no name",
		`{tolerations: [{key: a, $patch: delete}]}`:            "spec.tolerations: the list has no merge key",
		`{tolerations: [{key: a, deep: [{$retainKeys: []}]}]}`: "$retainKeys inside it cannot be followed",
		`{affinity: {$patch: remove}}`:                         `spec.affinity: $patch cannot be "remove"`,
	} {
		_, err := schemas.Merge(withSpec(t, "Pod", `{containers: [{name: a, env: [{name: b}]}]}`), withSpec(t, "Pod", patch))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", patch, err, want)
		}
	}
}

func TestDifference(t *testing.T) {
	for _, test := range []struct{ kind, want, got, path string }{
		{"Pod", `{volumes: [{name: a}, {name: b}], affinity: null, nodeSelector: {}}`, `{volumes: [{name: b}, {name: a}]}`, ""},
		{"Pod", `{containers: [{name: a, env: [{name: b, value: x}, {name: b, value: z}]}]}`, `{containers: [{name: a, env: [{name: b, value: z}]}]}`, ""},
		{"Pod", `{overhead: {cpu: 1}}`, `{overhead: {cpu: "1"}}`, ""},
		{"Pod", `{hostAliases: [{ip: a, hostnames: [x]}, {ip: a, hostnames: [z]}]}`, `{hostAliases: [{ip: a, hostnames: [z]}]}`, "spec.hostAliases[ip=a].hostnames[0]"},
		{"Pod", `{volumes: [{name: a, emptyDir: {}}]}`, `{volumes: [{name: a}]}`, "spec.volumes[name=a].emptyDir"},
		{"Pod", `{volumes: []}`, `{volumes: [{name: a}]}`, "spec.volumes[name=a]"},
		{"Pod", `{priority: 1}`, `{priority: "1"}`, "spec.priority"},
		{"Custom", `{cpu: null}`, `{}`, "spec.cpu"},
		{"Custom", `{list: [a, b]}`, `{list: [b, a]}`, "spec.list[0]"},
	} {
		paths := schemas.Differences(withSpec(t, test.kind, test.want), withSpec(t, test.kind, test.got))
		if differs := len(paths) > 0; differs != (test.path != "") || differs && paths[0].String() != test.path {
			t.Errorf("%s against %s: got %q, want %q first", test.got, test.want, paths, test.path)
		}
	}
}

func TestReordered(t *testing.T) {
	const pod = `{initContainers: [{name: a}, {name: b}], containers: [{name: c}, {name: d, env: [{name: HOST}, {name: URL, value: $(HOST)/}]}]}`
	for patch, want := range map[string]string{
		`{initContainers: [{name: b, image: x}]}`:                              "b now runs before a",
		`{initContainers: [{name: a}, {name: b, image: x}]}`:                   "",
		`{initContainers: [{name: b}, {name: a}]}`:                             "",
		`{initContainers: [{name: new}]}`:                                      "",
		`{containers: [{name: d, env: [{name: OTHER, value: $$(HOST)}]}]}`:     "",
		`{containers: [{name: d, env: [{name: URL, value: "$(HOST):80"}]}]}`:   "URL now comes before HOST",
		`{containers: [{name: d, env: [{name: OTHER, value: "$(HOST):80"}]}]}`: "OTHER now comes before HOST",
	} {
		before, written := withSpec(t, "Pod", pod), withSpec(t, "Pod", patch)
		after, err := schemas.Merge(before, written)
		got := schemas.Reordered(before, written, after)
		effect := ""
		for _, reordering := range got {
			effect += reordering.EffectIn(after)
		}
		if err != nil || (len(got) == 0) != (want == "") || !strings.HasPrefix(effect, want) {
			t.Errorf("%s: got %v, %v, want %q", patch, got, err, want)
		}
	}
}
