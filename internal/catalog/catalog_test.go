package catalog_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"gitops-build/internal/cache"
	"gitops-build/internal/catalog"
	"gitops-build/internal/host"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func TestAddress(t *testing.T) {
	const byGroup = "c/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
	for _, test := range []struct{ location, apiVersion, kind, want string }{
		{byGroup, "cert-manager.io/v1", "ClusterIssuer", "c/cert-manager.io/clusterissuer_v1.json"},
		{"https://c/", "cert-manager.io/v1", "Issuer",
			"https://c/v1.34.0-standalone-strict/issuer-cert-manager-v1.json"},
		{byGroup, "../v1", "Issuer", ""},
		{byGroup, "a.io/v1", "../../Issuer", ""},
	} {
		got, err := catalog.Address(test.location, test.apiVersion, test.kind, "1.34.0")
		if got != test.want || err != nil {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

const widgetSchema = `{"$schema": "http://json-schema.org/schema#", "required": ["size"], "additionalProperties": false,
  "properties": {"size": {"oneOf": [{"type": "integer"}, {"type": "boolean"}]}, "mode": {"enum": ["a", "b"]},
    "mail": {"type": "string", "format": "email"}, "names": {"additionalProperties": {"pattern": "^[a-z]+$"}}}}`

func TestValidate(t *testing.T) {
	root := fixture.WriteFiles(t, map[string]string{"widget.json": "\uFEFF" + widgetSchema})
	c := catalog.Catalog{
		Locations: []string{filepath.Join(root, "{{.ResourceKind}}.json")},
		Files:     new(workspace.Workspace).Reader(workspace.Scope{Root: root}),
	}
	schema := c.Schema(t.Context(), "shop.example/v1", "Widget")
	if schema == nil || c.Schema(t.Context(), "shop.example/v1", "Gadget") != nil || len(c.Failures()) > 0 {
		t.Fatalf("got %v, %v", schema, c.Failures())
	}
	for object, want := range map[string]string{
		"{size: 1, mail: nobody, mode: null}": "[]",
		"{size: unknown, mode: unknown}":      "[]",
		"{size: secret}":                      "[{size does not satisfy the oneOf of its schema  []}]",
		"{size: 1, mode: secret}":             "[{mode must be one of [a b]  []}]",
		"{size: 1, names: {a: SECRET}}":       "[{names.a must match ^[a-z]+$  []}]",
		"{sise: 1}":                           "[{sise  sise [mail mode names size]} {size is required  []}]",
	} {
		fields, err := manifest.DecodeMap([]byte(object))
		got := schema.Validate(fields, func(text string) bool { return text == "unknown" })
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v", object, got, err)
		}
	}
}

func TestASchemaReadsNoOtherFile(t *testing.T) {
	root := fixture.WriteFiles(t, map[string]string{"widget.json": `{"$ref": "other.json"}`, "other.json": "{}"})
	c := catalog.Catalog{
		Locations: []string{filepath.Join(root, "{{.ResourceKind}}.json")},
		Files:     new(workspace.Workspace).Reader(workspace.Scope{Root: root}),
	}
	if c.Schema(t.Context(), "shop.example/v1", "Widget") != nil || len(c.Failures()) != 1 {
		t.Fatalf("the failures are %v", c.Failures())
	}
	fixture.WantError(t, c.Failures()[0], "widget.json is not a JSON Schema that stands alone")
}

func TestAServerIsAskedOnceADay(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path != "/widget.json" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	store := cache.Open(t.TempDir(), "store")
	for _, run := range []struct {
		hours     int
		isOffline bool
		want      int32
	}{{0, false, 2}, {23, false, 2}, {25, true, 2}, {25, false, 4}} {
		h := host.From(t.Context())
		h.Now = func() time.Time { return time.Date(2026, 1, 1, run.hours, 0, 0, 0, time.UTC) }
		ctx := host.With(t.Context(), h)
		c := catalog.Catalog{
			Locations: []string{server.URL + "/{{.ResourceKind}}.json"}, Store: store,
			Files: (&workspace.Workspace{Offline: run.isOffline}).Reader(workspace.Scope{}),
		}
		isRight := c.Schema(ctx, "a.example/v1", "Widget") != nil && c.Schema(ctx, "a.example/v1", "Gadget") == nil
		if !isRight || requests.Load() != run.want {
			t.Errorf("%+v: %d requests, and the failures %v", run, requests.Load(), c.Failures())
		}
	}
}
