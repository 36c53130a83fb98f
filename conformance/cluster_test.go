//go:build conformance

package conformance

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/fixture"
)

// exampleVariables are those of the example's ConfigMap and Secret. A dry run of flux build reads neither.
var exampleVariables = manifest.Map{"STORAGE_CLASS": "fast", "TIME_ZONE": "Europe/Lisbon", "PRIVATE_DOMAIN": "k7wq2zx9.internal.example"}

// fluxBuild adds the objects that flux build gives for a Kustomization, and then those of each Kustomization among them.
func fluxBuild(t *testing.T, source string, kustomization manifest.Map, built map[string]manifest.Map) {
	t.Helper()
	kustomization, id := manifest.Clone(kustomization), manifest.IDOf(kustomization)
	if postBuild := manifest.GetMap(kustomization, "spec", "postBuild"); postBuild["substituteFrom"] != nil {
		variables := maps.Clone(exampleVariables)
		maps.Copy(variables, manifest.GetMap(postBuild, "substitute"))
		manifest.Put(kustomization, manifest.Map{"substitute": variables}, "spec", "postBuild")
	}
	file := filepath.Join(fixture.WriteFiles(t, map[string]string{"ks.yaml": string(manifest.Print(kustomization))}), "ks.yaml")
	output := must(t, source, "flux", "build", "kustomization", id.Name, "--dry-run", "--strict-substitute", "--kustomization-file", file,
		"--path", manifest.GetString(kustomization, "spec", "path"))
	for name, object := range byOwner(t, output) {
		built[name] = object
		if child := manifest.IDOf(object); child.Kind == "Kustomization" && child != id {
			fluxBuild(t, source, object, built)
		}
	}
}

// byOwner returns objects by their Kustomization and identity. flux build hides what is encrypted, so that is left out.
func byOwner(t *testing.T, text string) map[string]manifest.Map {
	t.Helper()
	objects := map[string]manifest.Map{}
	for _, draft := range fixture.Drafts(t, text) {
		if draft.ID().IsCore("Secret") {
			delete(draft.Fields, "sops")
			delete(draft.Fields, "stringData")
		}
		objects[manifest.LabelledOwner(draft.Fields)+" "+draft.ID().String()] = draft.Fields
	}
	return objects
}

func wantSameObjects(t *testing.T, what string, got, want map[string]manifest.Map) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("%s: %d objects, want %d", what, len(got), len(want))
	}
	for name := range want {
		if a, b := manifest.Print(got[name]), manifest.Print(want[name]); string(a) != string(b) {
			t.Errorf("%s: %s is\n%s\nwant\n%s", what, name, a, b)
		}
	}
}

func TestClusterEqualsFluxBuild(t *testing.T) {
	// flux build writes into the directories that it builds.
	sources := t.TempDir()
	if err := os.CopyFS(sources, os.DirFS(filepath.Join(testkit.Top(), "examples", "flux-cluster"))); err != nil {
		t.Fatal(err)
	}
	ours := byOwner(t, must(t, sources, "env", "SOPS_AGE_KEY_FILE=example-key.txt", program, "build", "--no-cache"))
	const root = "flux-system/flux-system Kustomization/flux-system/flux-system"
	fromSources := map[string]manifest.Map{}
	fluxBuild(t, sources, ours[root], fromSources)
	wantSameObjects(t, "from the sources", ours, fromSources)

	layout, artifact := filepath.Join(t.TempDir(), "layout"), t.TempDir()
	must(t, sources, program, "push", "--to", "oci-layout://"+layout)
	var top struct{ Layers []struct{ Digest string } }
	if err := json.Unmarshal([]byte(must(t, "", "oras", "manifest", "fetch", "--oci-layout", layout+":latest")), &top); err != nil {
		t.Fatal(err)
	}
	must(t, artifact, "tar", "-xzf", filepath.Join(layout, "blobs", "sha256", top.Layers[0].Digest[len("sha256:"):]))
	switchover := fixture.Drafts(t, must(t, sources, program, "flux", "--to", "oci://example.com/fleet"))
	fromArtifact := map[string]manifest.Map{}
	fluxBuild(t, artifact, switchover[1].Fields, fromArtifact)
	// Only the Kustomizations themselves may differ, and only in where their directories come from.
	for _, objects := range []map[string]manifest.Map{ours, fromArtifact} {
		for _, object := range objects {
			for _, field := range []string{"sourceRef", "path", "components", "patches", "images", "namePrefix"} {
				if object["kind"] == "Kustomization" {
					delete(manifest.GetMap(object, "spec"), field)
				}
			}
		}
	}
	wantSameObjects(t, "from the artifact", ours, fromArtifact)
}
