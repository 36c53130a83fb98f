package resourceset_test

import (
	"strings"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/resourceset"
	"gitops-build/internal/testkit/fixture"
)

func render(t *testing.T, spec string, providers ...resourceset.Provider) ([]manifest.Map, error) {
	t.Helper()
	const head = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: my-set, namespace: apps}\n"
	return resourceset.Render(t.Context(), fixture.Drafts(t, head+"spec: {"+spec+"}")[0].Fields, providers)
}

func configMap(name, more string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: "` + name + `"` + more + "}}"
}

func provider(name string, ids ...string) resourceset.Provider {
	p := resourceset.Provider{ID: manifest.ID{Kind: "ResourceSetInputProvider", Namespace: "apps", Name: name}}
	for _, id := range ids {
		p.Inputs = append(p.Inputs, manifest.Map{"id": id})
	}
	return p
}

func TestWhichObjectsAreMade(t *testing.T) {
	const disabled = ", annotations: {fluxcd.controlplane.io/reconcile: disabled}"
	const from = "inputsFrom: [{}], "
	const permute = from + "inputs: [{id: own}], inputStrategy: {name: Permute"
	byID := "resources: [" + configMap("<< inputs.id >>", "") + "]"
	for _, test := range []struct {
		spec      string
		providers []resourceset.Provider
		want      string
	}{
		{"resources: [" + configMap("once", disabled) + "]", nil, "once"},
		{"inputs: [{}], resources: [" + configMap("off", disabled) + "]", nil, ""},
		{"resourcesTemplate: '" + configMap("off", disabled) + "'", nil, ""},
		{from + "resources: [" + configMap("pruned", "") + "]", nil, ""},
		{from + "inputs: [{id: a}], " + byID, []resourceset.Provider{provider("p", "b", "a")}, "a b"},
		{"inputs: [{id: 10000000}], resources: [" + configMap("n<< inputs.id >>-<< inputs.id | int >>", "") + "]",
			nil, "n1e+07-10000000"},
		{"inputs: [{id: Fix/The Bug}], resources: [" + configMap("<< slugify inputs.id >>", "") + "]",
			nil, "fix-the-bug"},
		{"inputs: [{}], resources: [" + configMap("<< inputs.provider.name >>", "") + "]", nil, "my-set"},
		{permute + "}, resources: [" + configMap("<< inputs.my_set.id >>-<< inputs.git_tags.id >>", "") + "]",
			[]resourceset.Provider{provider("empty"), provider("git-tags", "a", "b")}, "own-a own-b"},
		{permute + "}, resources: [" + configMap("n<< inputs.id >>", "") + "]",
			nil, "n" + resourceset.Checksum("my_set=0")},
		{permute + ", includeEmptyProviders: true}, " + byID, []resourceset.Provider{provider("empty")}, ""},
		{"steps: [{name: a, resources: [" + configMap("z", "") + "]}, {name: b, resourcesTemplate: '" +
			configMap("a", "") + "'}]", nil, "z a"},
	} {
		objects, err := render(t, test.spec, test.providers...)
		var names []string
		for _, object := range objects {
			names = append(names, manifest.IDOf(object).Name)
		}
		if got := strings.Join(names, " "); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v", test.spec, got, err)
		}
	}
}

func TestChecksumIsAdler32(t *testing.T) {
	if got := resourceset.Checksum("Wikipedia"); got != "300286872" {
		t.Errorf("got %s", got)
	}
}

func TestObjectsGetTheOperatorsMetadata(t *testing.T) {
	objects, err := render(t, "commonMetadata: {labels: {team: shop}}, resources: ["+configMap("a", "")+"]")
	if err != nil {
		t.Fatal(err)
	}
	labels := manifest.GetMap(objects[0], "metadata", "labels")
	if manifest.LabelledOwner(objects[0]) != "ResourceSet/apps/my-set" || labels["team"] != "shop" {
		t.Errorf("got %v", labels)
	}
}

func TestMistakes(t *testing.T) {
	step := "resources: [" + configMap("a", "") + "]"
	for spec, want := range map[string]string{
		"inputs: [{}], resources: [" + configMap("<< inputs.typo >>", "") + "]": `no entry for key "typo"`,
		`resourcesTemplate: '<< env "HOME" >>'`:                                 `function "env" not defined`,
		"resourcesTemplate: '<< range until 99999999 >><< end >>'":              "limit of 10 million",
		"resourcesTemplate: 'a: [b'":                                            "the output of resourcesTemplate",
		"steps: [{name: a, " + step + "}, {name: b, " + step + "}]":             "is in both the steps a and b",
		"steps: [{name: a}], " + step:                                           "steps beside resources",
		"inputs: [{}], inputStrategy: {name: Zip}":                              "inputStrategy is not known",
	} {
		_, err := render(t, spec)
		fixture.WantError(t, err, want)
	}
	many := provider("many", strings.Split(strings.Repeat("a,", 100), ",")...)
	_, err := render(t, "inputsFrom: [{}], inputStrategy: {name: Permute}", many, many)
	fixture.WantError(t, err, "limit of 10000 permutations")
}
