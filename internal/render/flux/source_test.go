package flux_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/testkit/fixture"
)

func TestWhichSourcesAreAvailable(t *testing.T) {
	const own = "url: https://example.com/acme/fleet"
	for _, test := range []struct {
		kind, spec string
		// gap and reason are empty if the Kustomization is followed.
		gap    cluster.GapKind
		reason string
	}{
		{"GitRepository", own, "", ""},
		{"GitRepository", own + ", ref: {name: refs/heads/main}", "", ""},
		{"GitRepository", own + ", ref: {branch: release}", cluster.UnavailableSource, "follows release"},
		{"GitRepository", own + ", ref: {tag: v1}", cluster.UnavailableSource, "is pinned to a tag or commit"},
		{"GitRepository", own + ", sparseCheckout: [cluster]", cluster.Blocked, "its path apps does not exist"},
		{"GitRepository", own + ", ignore: /apps", cluster.Blocked, "its path apps does not exist"},
		{"GitRepository", "url: https://example.com/acme/other", cluster.UnavailableSource, "is not this repository"},
		{"OCIRepository", "url: oci://example.com/acme/fleet", cluster.UnavailableSource, "is not this repository"},
		{"Bucket", "bucketName: fleet", cluster.UnavailableSource, "is not this repository"},
	} {
		x := stateOf(t, map[string]string{
			"cluster/all.yaml": source(test.kind, "second", test.spec) +
				kustomization("apps", "path: apps, sourceRef: {kind: "+test.kind+", name: second}"),
			"apps/all.yaml": configMap("app", ""),
		})
		apps := unitNamed(t, x, "apps")
		gap, _ := x.NotFollowed(apps)
		if gap.Kind != test.gap || !strings.Contains(gap.Reason, test.reason) ||
			(len(apps.Applied) == 1) != (test.gap == "") {
			t.Errorf("%+v: got %d objects, and the gap %q: %s", test, len(apps.Applied), gap.Kind, gap.Reason)
		}
	}
}

func TestALocalSourceNeedsNoDefinition(t *testing.T) {
	files := map[string]string{
		"cluster/all.yaml":       kustomization("apps", "path: deploy, sourceRef: {kind: Bucket, name: vendor}"),
		"vendor/deploy/all.yaml": configMap("app", "color: blue"),
	}
	f := newFleet(t, files)
	f.LocalSources = map[string]string{"Bucket/flux-system/vendor": filepath.Join(f.WorkTree, "vendor")}
	if got := dataOf(t, f.state(t), "app", "color"); got != "blue" {
		t.Errorf("got %q", got)
	}
	f = newFleet(t, files)
	f.LocalSources = map[string]string{"Bucket/flux-system/vendor": filepath.Join(f.WorkTree, "typo")}
	_, err := f.follow(t)
	fixture.WantError(t, err, "typo, which --local-sources gives for Bucket flux-system/vendor, is not a directory")
}

func TestAPathCannotLeaveItsSource(t *testing.T) {
	f := newFleet(t, map[string]string{
		"cluster/all.yaml":     kustomization("apps", "path: ../apps, sourceRef: {kind: Bucket, name: vendor}"),
		"vendor/apps/all.yaml": configMap("app", "place: inside"),
		"apps/all.yaml":        configMap("app", "place: outside"),
	})
	f.LocalSources = map[string]string{"Bucket/flux-system/vendor": filepath.Join(f.WorkTree, "vendor")}
	if got := dataOf(t, f.state(t), "app", "place"); got != "inside" {
		t.Errorf("it reads the directory %s", got)
	}
}

func TestAGeneratedArtifactHoldsWhatIsCopiedIntoIt(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("apps", "path: shop, sourceRef: {kind: ExternalArtifact, name: part}") +
			object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "split", `spec: {
  sources: [{alias: repo, kind: GitRepository, name: flux-system}],
  artifacts: [{name: part, copy: [{from: "@repo/apps/**", to: "@artifact/shop/", exclude: ["**/debug.yaml"]}]}]}`),
		"apps/all.yaml":   configMap("app", ""),
		"apps/debug.yaml": configMap("debug", ""),
	})
	if got := fixture.Names(unitNamed(t, x, "apps").Applied); got != "ConfigMap/flux-system/app" {
		t.Errorf("got %s", got)
	}
}

func TestTheRootMayLeadElsewhere(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("flux-system", "path: apps"), "apps/all.yaml": configMap("app", ""),
	})
	stray := x.Bootstrap.StrayRoot
	if stray == nil || stray.Source.Path != "apps" || stray.Definition.Origin != "cluster/all.yaml" {
		t.Errorf("the stray root is %+v", stray)
	}
	if got := fixture.Names(x.Objects); got != "ConfigMap/flux-system/app" {
		t.Errorf("Flux would apply %s", got)
	}
}
