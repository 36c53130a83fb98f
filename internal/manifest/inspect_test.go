package manifest_test

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestShortcutsAgreeWithTheParsedObject(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		note := randomText(random) + "\nmetadata:\n  name: ${OTHER}" + randomText(random)
		metadata := manifest.Map{"name": "a", "annotations": manifest.Map{"note": note, randomText(random): "x"}}
		object := manifest.Draft{Fields: manifest.Map{
			"apiVersion": "v1", "kind": "Thing", "metadata": metadata,
			"data": randomText(random), "list": []any{randomText(random)},
			"spec": manifest.Map{"metadata": manifest.Map{"annotations": manifest.Map{"note": "nested"}}},
		}}.Object()
		if want := manifest.GetMap(object.Fields(), "metadata"); !reflect.DeepEqual(object.Metadata(), want) {
			t.Fatalf("the metadata is %q in:\n%s", object.Metadata(), object.YAML)
		}
		if got := object.Annotation("note"); got != note {
			t.Fatalf("the annotation is %q in:\n%s", got, object.YAML)
		}
		for _, part := range append(strings.Fields(note), note) {
			if !object.MayHold(part) {
				t.Fatalf("%q is not found in:\n%s", part, object.YAML)
			}
		}
	}
}

func TestHelmReleaseReadsOnlyTheObjectsOwnLabels(t *testing.T) {
	const labels = "labels: {helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: shop}"
	set := fixture.Set(t, "{apiVersion: v1, kind: Service, metadata: {name: own, "+labels+"}}\n---\n"+
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {metadata: {"+labels+"}}}}")
	if id, ok := set[0].HelmRelease(); !ok || id.String() != "HelmRelease/shop/web" {
		t.Errorf("got %v, %v", id, ok)
	}
	if id, ok := set[1].HelmRelease(); ok {
		t.Errorf("the labels of a template give %v", id)
	}
}

func TestTextsWithFindsKeysValuesAndItems(t *testing.T) {
	object := fixture.Set(t, `{apiVersion: v1, kind: Thing, metadata: {name: a},
  spec: {"${KEY}": 1, host: "a.${VALUE}", args: ["${ITEM}", plain], price: $5}}`)[0]
	got := object.TextsWith("${")
	slices.SortFunc(got, func(a, b manifest.Text) int { return cmp.Compare(a.Value, b.Value) })
	want := []manifest.Text{{Value: "${ITEM}"}, {Value: "${KEY}"}, {Key: "host", Value: "a.${VALUE}"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
