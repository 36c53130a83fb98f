package kustomize_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

type object = manifest.Map

// generator makes a random tree of bases, overlays and Components. It draws
// names from small pools, so that patches, selectors and references often meet objects.
type generator struct {
	*rand.Rand
	files map[string]string
	dirs  int
}

// known is an object that a kustomization can see, by the name in its file.
type known struct {
	apiVersion, kind, name, namespace string
	isGenerated                       bool
}

func generateTree(seed uint64) map[string]string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 11)), files: map[string]string{}}
	g.kustomization("top", 2, nil, false)
	return g.files
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }
func (g *generator) name() string     { return pick(g, "web", "db", "cache") }
func (g *generator) namespace() string {
	return pick(g, "", "", "", "shop", "ops", "default")
}

// scalar returns YAML for a value whose type is easy to get wrong.
func (g *generator) scalar() string {
	return pick(g, "text", `"quoted"`, `"10"`, "10", "'on'", "true", "1.5", `""`, "null", "1000000", `"a: b"`, "2024-03-01", "a/b/c")
}

func (g *generator) write(dir, text string) string {
	name := fmt.Sprintf("file%d.yaml", len(g.files))
	g.files[path.Join(dir, name)] = text
	return name
}

// kustomization writes one kustomization, and returns the objects that it can see.
func (g *generator) kustomization(dir string, depth int, seen []known, isComponent bool) []known {
	k := object{}
	add := func(field string, item any) { k[field] = append(manifest.GetList(k, field), item) }
	if isComponent {
		k["apiVersion"], k["kind"] = "kustomize.config.k8s.io/v1alpha1", "Component"
	}
	subdir := func() string {
		g.dirs++
		return fmt.Sprint("dir", g.dirs)
	}
	for range g.IntN(min(depth, 1)*2 + 1) {
		base := subdir()
		seen = append(seen, g.kustomization(base, depth-1, nil, false)...)
		add("resources", "../"+base)
	}
	var documents []string
	for range 1 + g.IntN(5) {
		o, text := g.object()
		if !slices.ContainsFunc(seen, func(other known) bool { return other.kind == o.kind && other.name == o.name }) || g.oneIn(20) {
			seen, documents = append(seen, o), append(documents, text)
		}
	}
	add("resources", g.write(dir, strings.Join(documents, "---\n")))
	seen = g.generators(dir, seen, add)
	if depth > 0 && g.oneIn(3) {
		component := subdir()
		seen = g.kustomization(component, 0, seen, true)
		add("components", "../"+component)
	}
	g.settings(dir, k, add)
	for range g.IntN(4) {
		if len(seen) > 0 {
			g.change(dir, pick(g, seen...), pick(g, seen...), add)
		}
	}
	g.files[path.Join(dir, "kustomization.yaml")] = string(manifest.Print(k))
	return seen
}

func (g *generator) generators(dir string, seen []known, add func(string, any)) []known {
	for _, generator := range [][2]string{{"ConfigMap", "configMapGenerator"}, {"Secret", "secretGenerator"}} {
		if !g.oneIn(3) {
			continue
		}
		o := known{apiVersion: "v1", kind: generator[0], name: g.name(), namespace: g.namespace(), isGenerated: true}
		args := object{"literals": []any{pick(g, "a", "b") + "=" + g.scalar()}}
		if i := slices.IndexFunc(seen, func(other known) bool { return other.kind == o.kind && other.name == o.name }); i >= 0 {
			o, args["behavior"] = seen[i], pick(g, "merge", "merge", "replace")
		} else {
			seen = append(seen, o)
		}
		args["name"], args["namespace"] = o.name, o.namespace
		switch g.IntN(5) {
		case 0:
			args["files"] = []any{"config=" + g.write(dir, "line one\nline two\n")}
		case 1:
			args["envs"] = []any{g.write(dir, "# comment\nMODE=fast\n")}
		case 2:
			args["options"] = object{"disableNameSuffixHash": true, "labels": object{"made": "yes"}}
		}
		add(generator[1], args)
	}
	return seen
}

func (g *generator) settings(dir string, k object, add func(string, any)) {
	for _, setting := range []struct {
		field string
		oneIn int
		value any
	}{
		{"namespace", 3, pick(g, "shop", "ops")},
		{"namePrefix", 2, dir + "-"},
		{"nameSuffix", 5, pick(g, "-v1", "-v2")},
		{"commonLabels", 5, object{pick(g, "app", "tier"): pick(g, "front", "1")}},
		{"commonAnnotations", 5, object{"note": pick(g, "text", "true")}},
		{"labels", 4, []any{object{"pairs": object{pick(g, "app", "team"): "x"}, "includeSelectors": g.oneIn(3), "includeTemplates": g.oneIn(2)}}},
		{"images", 3, []any{object{"name": pick(g, "app", "example.com/tool", ".*/tool"), pick(g, "newTag", "newName", "digest", "tagSuffix"): "2"}}},
		{"sortOptions", 6, object{"order": "fifo"}},
		{"buildMetadata", 10, []any{pick(g, "originAnnotations", "transformerAnnotations"), "originAnnotations"}},
	} {
		if g.oneIn(setting.oneIn) {
			k[setting.field] = setting.value
		}
	}
	if g.oneIn(6) {
		add("configurations", g.write(dir, `
nameReference: [{kind: Secret, fieldSpecs: [{kind: Queue, path: spec/secretRef/name}]}]
images: [{kind: Queue, path: spec/image}]
commonLabels: [{kind: Queue, path: spec/selector, create: true}]
`))
	}
	if g.oneIn(8) {
		add("transformers", pick(g,
			"{apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: p}, prefix: p-, suffix: -s, fieldSpecs: [{kind: Deployment, path: metadata/name}]}",
			"{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: n, namespace: late}, unsetOnly: true, setRoleBindingSubjects: allServiceAccounts}",
			"{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {late: x}, fieldSpecs: [{path: metadata/labels, create: true}]}",
		))
	}
}

// change adds one patch, replacement or var for an object.
func (g *generator) change(dir string, o, other known, add func(string, any)) {
	target := pick(g, object{"kind": o.kind, "name": o.name}, object{"kind": o.kind}, object{"kind": o.kind, "name": ".*" + o.name + ".*"},
		object{"kind": o.kind, "labelSelector": "app in (web,x)"}, object{"kind": o.kind, "namespace": "shop|default"})
	switch g.IntN(9) {
	case 0, 1:
		add("patches", object{"patch": g.strategicPatch(o), "target": target, "options": object{"allowNameChange": g.oneIn(8)}})
	case 2:
		add("patches", object{"path": g.write(dir, g.strategicPatch(o))})
	case 3:
		add("patchesStrategicMerge", g.write(dir, g.strategicPatch(o)))
	case 4:
		add("patches", object{"patch": g.jsonPatch(), "target": target})
	case 5:
		add("patchesJson6902", object{"patch": g.jsonPatch(), "target": object{"kind": o.kind, "name": o.name}})
	case 6:
		if o.kind == "Deployment" || o.kind == "StatefulSet" {
			add("replicas", object{"name": o.name, "count": int64(g.IntN(4))})
		}
	case 7:
		paths := []any{pick(g, "metadata.annotations.copied", "metadata.labels.app", "spec.extra")}
		if o.kind == "Deployment" {
			paths = append(paths, "spec.template.spec.containers.[name=app].env.[name=HOST].value")
		}
		add("replacements", object{
			"source": object{"kind": other.kind, "name": other.name, "fieldPath": pick(g, "metadata.name", "kind")},
			"targets": []any{object{
				"select": target, "reject": []any{object{"name": g.name(), "kind": "Service"}}, "fieldPaths": paths,
				"options": pick(g, object{"create": true}, object{"create": true, "delimiter": "/", "index": int64(1)}),
			}},
		})
	case 8:
		add("vars", object{"name": fmt.Sprint("VAR", g.IntN(6)), "objref": object{"apiVersion": o.apiVersion, "kind": o.kind, "name": o.name}})
	}
}

func (g *generator) jsonPatch() string {
	return pick(g,
		"- {op: add, path: /extra, value: "+g.scalar()+"}",
		`[{"op": "add", "path": "/metadata/labels", "value": {"app": "x"}}]`,
		"- {op: replace, path: /metadata/name, value: renamed-"+g.name()+"}",
		"- {op: copy, from: /kind, path: /copied}\n- {op: move, from: /copied, path: /moved}",
	)
}

func (g *generator) strategicPatch(o known) string {
	head := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: %s\n", o.apiVersion, o.kind, o.name, o.namespace)
	inPod := func(text string) string { return "spec: {template: {spec: {" + text + "}}}" }
	bodies := []string{"  labels: {app: " + g.scalar() + "}", "  annotations: {note: " + g.scalar() + "}", "  finalizers: [b, c]"}
	switch o.kind {
	case "Deployment", "StatefulSet":
		bodies = append(bodies[:1], "spec: {replicas: 3, paused: null}",
			inPod("containers: [{name: app, image: app:9, env: [{name: NEW, value: "+g.scalar()+"}, {name: HOST, value: patched}]}]"),
			inPod("containers: [{name: sidecar, image: example.com/tool}], volumes: [{name: data, $patch: delete}]"),
			inPod("containers: [{name: app, ports: [{containerPort: 80, name: renamed"+pick(g, "", ", protocol: TCP", ", protocol: UDP")+"}]}]"),
			inPod("containers: [{$patch: replace}, {name: only, image: app}]"),
			inPod("containers: [{name: app, args: [c], resources: {$patch: replace, limits: {cpu: 2}}}]"),
			inPod("initContainers: [{name: second, image: app:3}]"),
			inPod("containers: [{image: nameless}]"))
	case "Service":
		bodies = append(bodies, "spec: {ports: [{port: 80, targetPort: 90"+pick(g, "", ", protocol: TCP")+"}]}", "spec: {ports: [{port: 53, protocol: UDP}], selector: null}")
	case "Queue":
		bodies = append(bodies, "spec: {size: "+g.scalar()+", topics: [{name: b}]}", "spec: {limits: {$patch: delete}}")
	case "ConfigMap":
		bodies = append(bodies, "data: {a: "+g.scalar()+", c: new}")
	}
	if g.oneIn(15) {
		return head + "$patch: delete\n"
	}
	return head + pick(g, bodies...) + "\n"
}

const workload = `spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata:
      labels:
        app: NAME
    spec:
      serviceAccountName: NAME
      initContainers:
      - {name: first, image: "example.com/tool:1"}
      - {name: second, image: app}
      containers:
      - name: app
        image: app:1
        args: [a, $(VAR1), "$(VAR2)-b"]
        resources:
        ports:
        - containerPort: 80
          protocol: TCP
        env:
        - {name: DB_HOST, value: SCALAR}
        - name: HOST
          value: SCALAR
        envFrom:
        - configMapRef: {name: NAME}
        - secretRef: {name: NAME}
      volumes:
      - name: data
        configMap:
          name: NAME
`

var templates = [][3]string{
	{"apps/v1", "Deployment", workload},
	{"apps/v1", "Deployment", workload},
	{"apps/v1", "StatefulSet", workload + "  serviceName: NAME\n  volumeClaimTemplates: [{metadata: {name: data}}]\n"},
	{"v1", "Service", "spec:\n  selector: {app: NAME}\n  ports:\n  - {port: 80, protocol: TCP}\n  - {port: 443}\n"},
	{"v1", "Service", "spec:\n  ports:\n  - port: 80\n"},
	{"v1", "ServiceAccount", "imagePullSecrets: [{name: NAME}]\n"},
	{"v1", "ConfigMap", "data:\n  a: SCALAR\n  script: |\n    one\n      two\n  folded: >\n    one\n    two\n\n    three\n"},
	{"v1", "Secret", "type: example.com/token\nstringData: {a: text}\n"},
	{"v1", "Namespace", ""},
	{"rbac.authorization.k8s.io/v1", "Role", "rules: [{resources: [secrets], resourceNames: [NAME, NAME]}]\n"},
	{"rbac.authorization.k8s.io/v1", "ClusterRole", "rules: []\n"},
	{"rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: NAME}\nsubjects:\n- {kind: ServiceAccount, name: NAME}\n- {kind: ServiceAccount, name: NAME, namespace: SPACE}\n"},
	{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: NAME}\nsubjects:\n- {kind: ServiceAccount, name: NAME, namespace: SPACE}\n- {kind: ServiceAccount, name: default}\n- {kind: User, name: NAME}\n"},
	{"autoscaling/v2", "HorizontalPodAutoscaler", "spec: {scaleTargetRef: {kind: Deployment, name: NAME}}\n"},
	{"networking.k8s.io/v1", "Ingress", "spec: {tls: [{secretName: NAME}], defaultBackend: {service: {name: NAME}}}\n"},
	{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "webhooks: [{name: a, clientConfig: {service: {name: NAME, namespace: SPACE}}}]\n"},
	{"example.com/v1", "Queue", "spec:\n  size: SCALAR\n  image: app:1\n  secretRef: {name: NAME}\n  limits: &limits\n    cpu:\n    memory: SCALAR\n  again:\n    <<: *limits\n    id: 1234567890123456789\n  topics: [{name: a}]\n"},
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec:\n  scope: Namespaced\n  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n        description: SCALAR\n        type: object\n"},
}

func (g *generator) object() (known, string) {
	template := pick(g, templates...)
	o := known{apiVersion: template[0], kind: template[1], name: g.name(), namespace: g.namespace()}
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", o.apiVersion, o.kind, o.name)
	if o.namespace != "" {
		text += "  namespace: " + o.namespace + "\n"
	}
	text += pick(g, "", "  labels: {app: NAME}\n", "  annotations:\n    note: SCALAR\n", "  finalizers: [a, b]\n", "  annotations:\n") + template[2]
	for _, word := range []struct {
		placeholder string
		next        func() string
	}{{"NAME", g.name}, {"SCALAR", g.scalar}, {"SPACE", func() string { return pick(g, "shop", "ops", "default") }}} {
		for strings.Contains(text, word.placeholder) {
			text = strings.Replace(text, word.placeholder, word.next(), 1)
		}
	}
	return o, text
}
