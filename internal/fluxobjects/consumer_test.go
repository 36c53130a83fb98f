package fluxobjects_test

import (
	"testing"
	"time"

	"gitops-build/internal/config"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestObjectsFollowWhatWasPublished(t *testing.T) {
	for _, isProtected := range []bool{false, true} {
		set, err := fluxobjects.Consumer{
			Flux: config.Flux{FluxNamespace: "flux-system", Interval: time.Minute, Timeout: time.Minute}, Name: fluxobjects.NameFor("apps/Shop"),
			URL: "oci://registry.example.com/shop", Tag: "stable", Signed: isProtected, Sealed: isProtected,
		}.Objects()
		if want := "OCIRepository/flux-system/apps-shop Kustomization/flux-system/apps-shop"; err != nil || fixture.Names(set) != want {
			t.Fatalf("got %s, %v, want %s", fixture.Names(set), err, want)
		}
		source, kustomization := set[0].Fields(), set[1].Fields()
		verifies, decrypts := manifest.Get(source, "spec", "verify") != nil, manifest.Get(kustomization, "spec", "decryption") != nil
		if verifies != isProtected || decrypts != isProtected || manifest.GetString(source, "spec", "ref", "tag") != "stable" {
			t.Errorf("signed and sealed is %t:\n%s", isProtected, set.YAML())
		}
	}
}
