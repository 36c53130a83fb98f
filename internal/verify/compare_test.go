package verify_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

var fieldNames = []string{"spec", "name", "containers", "env", "ports", "args", "rules", "port", "mountPath", "volumeMounts", "a.b/c", "labels"}

func randomValue(r *rand.Rand, depth int) any {
	switch n := r.IntN(7); {
	case n < 2 && depth > 0:
		m := manifest.Map{}
		for range r.IntN(4) {
			m[fieldNames[r.IntN(len(fieldNames))]] = randomValue(r, depth-1)
		}
		return m
	case n < 4 && depth > 0:
		list, isNamed := make([]any, r.IntN(4)), r.IntN(2) == 0
		for i := range list {
			if list[i] = randomValue(r, depth-1); isNamed {
				list[i] = manifest.Map{"name": fmt.Sprint("n", r.IntN(6)), "value": list[i]}
			}
		}
		return list
	}
	return []any{nil, true, false, int64(0), int64(1), 1.5, "", "1", "true", "text", "two\nlines\n"}[r.IntN(11)]
}

func randomObjects(r *rand.Rand, n int) []manifest.Map {
	objects := make([]manifest.Map, n)
	for i := range objects {
		kind := [][2]string{{"apps/v1", "Deployment"}, {"rbac.authorization.k8s.io/v1", "Role"}, {"v1", "Secret"}}[r.IntN(3)]
		objects[i] = manifest.Map{
			"apiVersion": kind[0], "kind": kind[1], "metadata": manifest.Map{"name": fmt.Sprint("object-", i)},
			"spec": randomValue(r, 5), "data": randomValue(r, 2), "rules": randomValue(r, 3), "last": int64(0),
			"containers": []any{manifest.Map{"name": "a", "x": randomValue(r, 2)}, manifest.Map{"name": "b"}},
		}
	}
	return objects
}

func setOf(objects []manifest.Map) manifest.Set {
	var set manifest.Set
	for _, fields := range objects {
		set = append(set, manifest.Draft{Fields: fields}.Object())
	}
	return set
}

func TestASetEqualsItsReorderedReformattedSelf(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		objects := randomObjects(r, 6)
		before := setOf(objects)
		r.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		var text []byte
		for _, fields := range objects {
			slices.Reverse(manifest.GetList(fields, "containers"))
			data, err := json.MarshalIndent(fields, "", "   ")
			if err != nil {
				t.Fatal(err)
			}
			text = fmt.Appendf(text, "--- # a comment\n%s\n", data)
		}
		drafts, err := manifest.Parse("", text)
		if err != nil {
			t.Fatal(err)
		}
		for _, loose := range []bool{false, true} {
			if c := verify.Compare(before, manifest.Finish(drafts), verify.Options{Loose: loose}); len(c.Changes) > 0 {
				t.Fatalf("loose=%v finds %+v in:\n%s", loose, c.Changes, text)
			}
		}
	}
}

// setters returns a function for each leaf, empty mappings and lists included, that replaces it.
func setters(value any, set func(any)) []func(any) {
	var all []func(any)
	switch value := value.(type) {
	case manifest.Map:
		for _, key := range manifest.Keys(value) {
			all = append(all, setters(value[key], func(leaf any) { value[key] = leaf })...)
		}
	case []any:
		for i := range value {
			all = append(all, setters(value[i], func(leaf any) { value[i] = leaf })...)
		}
	}
	if len(all) == 0 {
		return []func(any){set}
	}
	return all
}

func TestAnyChangedLeafIsReported(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		objects := randomObjects(r, 2)
		before := setOf(objects)
		leaves := setters(objects[0], nil)
		leaves[r.IntN(len(leaves))](randomValue(r, 1))
		after := setOf(objects)
		c := verify.Compare(before, after, verify.Options{})
		isChanged := string(before[0].YAML) != string(after[0].YAML)
		if isChanged != (len(c.Changes) > 0) || slices.ContainsFunc(c.Changes, func(c verify.Change) bool { return c.ID == before[1].ID }) {
			t.Fatalf("found %+v between:\n%s\nand:\n%s", c.Changes, before[0].YAML, after[0].YAML)
		}
	}
}

func parse(t *testing.T, text string) manifest.Set {
	t.Helper()
	drafts, err := manifest.Parse("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Finish(drafts)
}

const pod = `{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {example.com/a: %s}}, spec: {containers: [{name: web, image: %s}]}}`

func TestIgnorePaths(t *testing.T) {
	before, after := parse(t, fmt.Sprintf(pod, "old", "old")), parse(t, fmt.Sprintf(pod, "new", "new"))
	for path, hits := range map[string]int{
		"": 2, "*": 2, "spec": 1, ".spec": 1, "spe": 0, ".": 0, "image": 0,
		"spec.containers[name=web].image": 1, "spec.containers[web]": 1, "spec.containers[*].image": 1, "spec.containers[0]": 1,
		"spec.containers.0.image": 1, "spec.containers.image": 1, "spec.containers[1]": 0, "spec.containers[name=db]": 0, "spec.containers[*].image.x": 0,
		`metadata.labels["example.com/a"]`: 1, `metadata.labels['example.com/a']`: 1, "metadata.labels.example.com/a": 1,
		`metadata.labels.example\.com/a`: 1, "metadata.labels.example.com/*": 1, "metadata.labels.example": 0,
	} {
		c := verify.Compare(before, after, verify.Options{Ignore: []config.Ignore{{Kind: "Pod", Path: path}}})
		if c.Ignored[0].Count != hits {
			t.Errorf("%q hides %d changes, want %d", path, c.Ignored[0].Count, hits)
		}
	}
}

// FuzzIgnorePath holds that the path in a report, pasted into a rule, hides that change.
func FuzzIgnorePath(f *testing.F) {
	f.Add("example.com/a", "web")
	f.Add(`a"]`, "a.b")
	f.Add("", "a]")
	f.Add(`a\`, `"`)
	f.Fuzz(func(t *testing.T, key, name string) {
		object := func(value int64) manifest.Set {
			return setOf([]manifest.Map{{"apiVersion": "v1", "kind": "Pod", "metadata": manifest.Map{"name": "a"},
				"spec": []any{manifest.Map{"name": name, "x": manifest.Map{key: value}}}}})
		}
		path := verify.Compare(object(1), object(2), verify.Options{}).Changes[0].Fields[0].Path.String()
		if c := verify.Compare(object(1), object(2), verify.Options{Ignore: []config.Ignore{{Path: path}}}); len(c.Changes) > 0 {
			t.Fatalf("the rule %q does not hide its own change", path)
		}
	})
}

func TestWiderRBACIsADanger(t *testing.T) {
	role := func(rule string) manifest.Set {
		return parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{`+rule+`}]}`)
	}
	for _, c := range []struct{ before, after, want string }{
		{`apiGroups: [""], resources: [pods], verbs: ["*"]`, `apiGroups: [""], resources: [pods], verbs: [get]`, ""},
		{`apiGroups: [""], resources: [pods], verbs: [get]`, `apiGroups: [""], resources: [pods], verbs: ["*"]`, "grants more: * pods"},
		{`apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [a]`, `apiGroups: [""], resources: [pods], verbs: [get]`, "grants more: get pods"},
		{`apiGroups: [apps], resources: ["*/scale"], verbs: [get]`, `apiGroups: [apps], resources: [sets/scale, sets/status], verbs: [get]`, "grants more: get sets.apps/status"},
		{`nonResourceURLs: [/api/*], verbs: [get]`, `nonResourceURLs: [/api/v1, /logs], verbs: [get]`, "grants more: get /logs"},
	} {
		got := ""
		for _, danger := range verify.Compare(role(c.before), role(c.after), verify.Options{}).Dangers {
			got += danger.Message
		}
		if got != c.want {
			t.Errorf("from %s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

// BenchmarkCompare changes every object, since equal ones cost nothing.
func BenchmarkCompare(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		objects := randomObjects(rand.New(rand.NewPCG(3, 3)), n)
		before := setOf(objects)
		for _, fields := range objects {
			fields["last"] = int64(1)
		}
		after := setOf(objects)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if c := verify.Compare(before, after, verify.Options{}); len(c.Changes) != n {
					b.Fatalf("%d changes", len(c.Changes))
				}
			}
		})
	}
}
