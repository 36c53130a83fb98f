//go:build conformance

package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

// pair is an old and a new version of an object, in a namespace that has rules of its own.
type pair struct {
	name, description string
	before, after     manifest.Map
	// rules holds the Namespace, and what decides on its objects. hasTenant is true if they are applied as "tenant".
	rules     manifest.Set
	hasTenant bool
	// server and found say why the API server refuses the change, and why we do. Each is empty if there is no reason.
	server, found string
}

// ingredients holds the sections of testdata/pairs/ingredients.txtar.
type ingredients map[string]string

func readIngredients(t *testing.T) ingredients {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/pairs/ingredients.txtar")
	if err != nil {
		t.Fatal(err)
	}
	sections := ingredients{}
	for _, file := range archive.Files {
		sections[file.Name] = string(file.Data)
	}
	return sections
}

func linesOf(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// cluster returns what all pairs share. Each policy is for the namespaces that have its name as a label.
func (in ingredients) cluster(t *testing.T) manifest.Set {
	const policy = `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: policy-%[1]d}, spec: {
  matchConstraints: {resourceRules: [
    {apiGroups: ["*"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%[2]q], scope: Namespaced}]},
  validations: [{expression: %[3]q}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: policy-%[1]d},
  spec: {policyName: policy-%[1]d, validationActions: [Deny],
  matchResources: {namespaceSelector: {matchLabels: {policy: policy-%[1]d}}}}}
`
	var text strings.Builder
	text.WriteString(in["cluster.yaml"])
	for i, line := range linesOf(in["policies"]) {
		resource, expression, _ := strings.Cut(line, ": ")
		fmt.Fprintf(&text, policy, i, resource, expression)
	}
	return fixture.Set(t, text.String())
}

// seedPair draws two versions of an object, and the rules of their namespace.
func (in ingredients) seedPair(t *testing.T, r *rand.Rand, name string, updates []fixture.Update) *pair {
	p := &pair{name: name}
	const deployment = "Deployment at spec.template.spec"
	var prefix string
	var edits []string
	if section := pick(r, deployment, deployment, "Rollout", "Topic at spec", "Role", "Claim at spec", "", "", "",
		""); section != "" {
		base, lines, _ := strings.Cut(in[section], "\n\n")
		_, prefix, _ = strings.Cut(section, " at ")
		p.before = fixture.Drafts(t, base)[0].Fields
		edits = linesOf(lines)
	} else {
		drawn := pick(r, updates...)
		p.before = manifest.Clone(drawn.Before)
		prefix = drawn.Prefix
		for _, u := range updates {
			if u.Before["kind"] == drawn.Before["kind"] {
				edits = append(edits, u.Edits)
			}
		}
	}
	p.after = manifest.Clone(p.before)
	// An edit is made to the old object, to the new one, or to both.
	for i := range 1 + r.IntN(3) {
		edit := pick(r, edits...)
		sides := pick(r, "old", "new", "old and new")
		if i == 0 {
			sides = "new"
		}
		p.description += fmt.Sprintf("%s (%s); ", edit, sides)
		for side, object := range map[string]manifest.Map{"old": p.before, "new": p.after} {
			if strings.Contains(sides, side) {
				fixture.Edit(t, object, prefix, edit)
			}
		}
	}
	p.setRules(t, in.seedRules(r, p))
	return p
}

// rules is what a namespace has. Each field may be empty.
type rules struct{ labels, limit, quota, role string }

func (in ingredients) seedRules(r *rand.Rand, p *pair) rules {
	sometimes := func(oneIn int, choices ...string) string {
		if r.IntN(oneIn) > 0 {
			return ""
		}
		return pick(r, choices...)
	}
	var drawn rules
	labels := []string{
		sometimes(2, "pod-security.kubernetes.io/enforce: baseline", "pod-security.kubernetes.io/enforce: restricted"),
		sometimes(2, fmt.Sprint("policy: policy-", r.IntN(len(linesOf(in["policies"]))))),
	}
	drawn.labels = strings.Join(slices.DeleteFunc(labels, func(label string) bool { return label == "" }), ", ")
	drawn.limit = sometimes(3, linesOf(in["limits"])...)
	// The test stands in for the controllers of only these kinds, and a quota depends on what those do.
	if slices.Contains([]any{"Deployment", "PersistentVolumeClaim", "Service"}, p.before["kind"]) {
		drawn.quota = sometimes(2, linesOf(in["quotas"])...)
	}
	drawn.role = sometimes(4, linesOf(in["roles"])...)
	if p.before["kind"] == "Role" {
		drawn.role = pick(r, linesOf(in["roles"])...)
	}
	p.description += fmt.Sprintf("%+v", drawn)
	return drawn
}

// setRules also gives the pair's objects their name and their namespace.
func (p *pair) setRules(t *testing.T, drawn rules) {
	documents := []string{
		"{apiVersion: v1, kind: Namespace, metadata: {name: NAME, labels: {" + drawn.labels + "}}}",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: NAME}}",
	}
	add := func(choice, apiVersion, kind, fields string) {
		if choice != "" {
			const object = "{apiVersion: %s, kind: %s, metadata: {name: tenant, namespace: NAME}, %s}"
			documents = append(documents, fmt.Sprintf(object, apiVersion, kind, fields))
		}
	}
	const rbac = "rbac.authorization.k8s.io/v1"
	add(drawn.limit, "v1", "LimitRange", "spec: {limits: ["+drawn.limit+"]}")
	add(drawn.quota, "v1", "ResourceQuota", "spec: "+drawn.quota)
	add(drawn.role, "v1", "ServiceAccount", "")
	role := "{kind: ClusterRole, name: " + drawn.role + "}"
	if strings.HasPrefix(drawn.role, "[") {
		add(drawn.role, rbac, "Role", "rules: "+drawn.role)
		role = "{kind: Role, name: tenant}"
	}
	add(drawn.role, rbac, "RoleBinding", "roleRef: "+role+", subjects: [{kind: ServiceAccount, name: tenant}]")
	p.rules = fixture.Set(t, strings.ReplaceAll(strings.Join(documents, "\n---\n"), "NAME", p.name))
	p.hasTenant = drawn.role != ""
	p.before = named(t, p.before, p.name)
	p.after = named(t, p.after, p.name)
}

// named returns a copy of an object with a name in the place of NAME, and in the namespace of that name.
func named(t *testing.T, object manifest.Map, name string) manifest.Map {
	fields := fixture.Drafts(t, strings.ReplaceAll(string(manifest.Print(object)), "NAME", name))[0].Fields
	if (manifest.Scopes{}).Namespaced(manifest.IDOf(fields)) {
		manifest.Put(fields, name, "metadata", "namespace")
	}
	return fields
}
