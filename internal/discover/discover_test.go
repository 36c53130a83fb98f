package discover_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitops-build/internal/discover"
	"gitops-build/internal/testkit/fixture"
)

const (
	plain   = "namespace: shop"
	service = "{apiVersion: v1, kind: Service, metadata: {name: web}}"
)

func fluxKustomization(name, path string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + ", namespace: flux-system}, " +
		"spec: {path: " + path + ", sourceRef: {kind: GitRepository, name: flux-system}}}"
}

func TestInitChoosesTargets(t *testing.T) {
	for name, test := range map[string]struct {
		files              map[string]string
		targets, uncovered string
	}{
		"a base is no target, and an overlay's siblings are": {
			files: map[string]string{
				"base/kustomization.yaml": plain, "overlays/production/kustomization.yaml": "resources: [../../base]",
				"charts/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "loose/service.yaml": service,
			},
			targets: "- path: charts/* - path: overlays/*", uncovered: "loose",
		},
		"a glob matches only targets": {
			files: map[string]string{
				"apps/a/base/kustomization.yaml": plain, "apps/a/prod/kustomization.yaml": "resources: [../base]",
				"apps/b/base/kustomization.yaml": plain, "apps/b/prod/kustomization.yaml": "resources: [../base]",
				"apps/b/dev/kustomization.yaml": "resources: [../base]", "tools/a/kustomization.yaml": plain,
			},
			targets: "- path: apps/*/prod - path: apps/b/dev - name: tools-{name} path: tools/*",
		},
		"a test overlay does not replace what it builds on": {
			files:   map[string]string{"prod/kustomization.yaml": plain, "tests/smoke/kustomization.yaml": "resources: [../../prod]"},
			targets: "- path: prod - path: tests/*",
		},
		"config/default stands for its fragments": {
			files: map[string]string{
				"config/default/kustomization.yaml": "resources: [../rbac]", "config/rbac/kustomization.yaml": plain,
				"config/samples/kustomization.yaml": plain, "config/manifests/kustomization.yaml": "resources: [../default, ../samples]",
			},
			targets: "- path: config/default",
		},
		"a cluster stands for the directories that it reaches": {
			files: map[string]string{
				"clusters/a/apps.yaml": fluxKustomization("apps", "./apps"), "clusters/b/apps.yaml": fluxKustomization("apps", "./apps"),
				"apps/kustomization.yaml": "resources: [shop/ks.yaml]", "apps/shop/ks.yaml": fluxKustomization("shop", "./apps/shop/app"),
				"apps/shop/app/kustomization.yaml": plain,
				"apps/off/ks.yaml":                 fluxKustomization("unused", "./apps/off/app"), "apps/off/app/service.yaml": service,
			},
			targets: "- path: clusters/* recursive: true", uncovered: "apps/off apps/off/app",
		},
	} {
		dir := fixture.WriteFiles(t, test.files)
		found, err := discover.Init(t.Context(), dir)
		data, _ := os.ReadFile(filepath.Join(dir, "gitops-build.yaml"))
		_, targets, _ := strings.Cut(string(data), "targets:\n")
		if targets = strings.Join(strings.Fields(targets), " "); err != nil || targets != test.targets || strings.Join(found.Uncovered, " ") != test.uncovered {
			t.Errorf("%s: got %s, %v, %v", name, targets, found.Uncovered, err)
		}
		_, err = discover.Init(t.Context(), dir)
		fixture.WantError(t, err, "gitops-build.yaml")
	}
}
