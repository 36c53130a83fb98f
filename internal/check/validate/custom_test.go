package validate

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
)

func parse(t *testing.T, text string) manifest.Set {
	t.Helper()
	drafts, err := manifest.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Finish(drafts)
}

// fieldsIn returns the fields that have a problem, with spaces between them.
func fieldsIn(result Result) string {
	var fields []string
	for _, problem := range result.Problems {
		fields = append(fields, problem.Field)
	}
	return strings.Join(slices.Compact(fields), " ")
}

const queueCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - {name: v1beta1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: "!has(self.max) || self.min <= self.max"}]
              properties:
                min: {type: integer, default: 5}
                max: {type: integer}
                mode: {type: string, enum: [Fifo, Lifo]}
                tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func TestCustomResourcesMeetTheirSchema(t *testing.T) {
	settings := Settings{UnknownVariables: []string{"X"}}
	validator := New(Cluster{Index: outside(parse(t, queueCRD)), Settings: settings}, &Schemas{})
	for _, test := range []struct {
		version, spec, want string
		options             Options
	}{
		{version: "v1", spec: "{max: 5, mode: Fifo, extra: {any: thing}}"},
		{version: "v1beta1", spec: "{}", want: "apiVersion"},
		{version: "v1", spec: "{maximum: 5}", want: "spec.maximum"},
		{version: "v1", spec: "{mode: fifo}", want: "spec.mode"},
		{version: "v1", spec: "{max: '5'}", want: "spec.max"},
		{version: "v1", spec: "{tags: [a, a]}", want: "spec.tags[1]"},
		{version: "v1", spec: "{max: 4}", want: "spec"},
		{version: "v1", spec: "{mode: null}", want: "spec.mode"},
		{version: "v1", spec: "{mode: null}", options: Options{ByHelm: true}},
		{version: "v1", spec: "{max: '${X}', mode: fifo}", want: "spec.mode"},
		{version: "v1", spec: "{mode: standin}", options: Options{Twin: parse(t, queue("v1", "{mode: other}"))[0].Fields()}},
	} {
		if got := fieldsIn(validator.Validate(t.Context(), parse(t, queue(test.version, test.spec))[0], test.options)); got != test.want {
			t.Errorf("%s %s: problems in %q, want %q", test.version, test.spec, got, test.want)
		}
	}
}

func queue(version, spec string) string {
	return "{apiVersion: example.com/" + version + ", kind: Queue, metadata: {name: a}, spec: " + spec + "}"
}

func TestOfTwoVersionsOfACRDOneMustAccept(t *testing.T) {
	crds := append(parse(t, queueCRD), parse(t, strings.Replace(queueCRD, "Lifo", "Random", 1))...)
	validator := New(Cluster{Index: outside(nil), OtherCRDs: crds}, &Schemas{})
	result := validator.Validate(t.Context(), parse(t, queue("v1", "{mode: Random}"))[0], Options{})
	if len(result.Problems) > 0 {
		t.Errorf("got %+v for an object that the second version accepts", result)
	}
	result = validator.Validate(t.Context(), parse(t, queue("v1", "{mode: Sorted}"))[0], Options{})
	if len(result.Problems) != 1 || result.Problems[0].Field != "spec.mode" {
		t.Errorf("got %+v for an object that both refuse", result)
	}
}
