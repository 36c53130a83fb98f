package flux_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestUnitsComeParentsFirstWithTheirOwnObjects(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("tenants", "path: tenants") + kustomization("infra", "path: infra"),
		"tenants/all.yaml": configMap("quota", "") + kustomization("team", "path: team, dependsOn: [{name: infra}]"),
		"infra/all.yaml":   configMap("dns", ""),
		"team/all.yaml":    configMap("app", ""),
	})
	var got []string
	for _, unit := range x.Units[1:] {
		got = append(got, unit.ID.Name+" under "+unit.Parent.ID.Name+": "+unit.Applied[0].ID.Name)
		if unit.Definition.ID != unit.ID || unit.Parent.Applied[unit.Position].ID != unit.ID {
			t.Errorf("%s has the definition %s", unit.ID, unit.Definition.ID)
		}
	}
	want := []string{"infra under flux-system: dns", "tenants under flux-system: quota", "team under tenants: app"}
	if !slices.Equal(got, want) || x.Root().IsDefined() {
		t.Errorf("got %q, want %q", got, want)
	}
	team := unitNamed(t, x, "team")
	if len(team.DependsOn) != 1 || x.Unit(team.DependsOn[0].ID) != unitNamed(t, x, "infra") {
		t.Errorf("it depends on %v", team.DependsOn)
	}
	owner := manifest.LabelledOwner(team.Applied[0].Fields())
	if owner != team.Name || x.Owner(team.Applied[0]) != team {
		t.Errorf("its object is labelled for %q", owner)
	}
}

func TestThePolicyOfAKustomization(t *testing.T) {
	for spec, want := range map[string]cluster.Policy{
		"prune: true":                                     {Prunes: true},
		"prune: false":                                    {Orphans: true},
		"prune: false, deletionPolicy: Delete":            {},
		"prune: true, deletionPolicy: Orphan":             {Prunes: true, Orphans: true},
		"prune: true, decryption: {provider: sops}":       {Prunes: true, HasDecryption: true},
		"prune: true, postBuild: {}":                      {Prunes: true, HasPostBuild: true},
		"prune: true, targetNamespace: shop":              {Prunes: true, TargetNamespace: "shop"},
		"prune: true, kubeConfig: {secretRef: {name: a}}": {Prunes: true, IsRemote: true},
	} {
		x := stateOf(t, map[string]string{
			"cluster/all.yaml": kustomization("apps", "path: apps, "+spec), "apps/all.yaml": configMap("app", ""),
		})
		if got := unitNamed(t, x, "apps").Policy; got != want {
			t.Errorf("%s: got %+v", spec, got)
		}
	}
}

func TestALaterKustomizationMayProvideTheSourceAndTheVariables(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("apps", "path: apps, sourceRef: {kind: GitRepository, name: same}, "+
			"postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}") +
			kustomization("infra", "path: infra"),
		"infra/all.yaml": kustomization("settings", "path: settings"),
		"settings/all.yaml": configMap("variables", "color: blue") +
			source("GitRepository", "same", "url: https://example.com/acme/fleet"),
		"apps/all.yaml": configMap("app", `color: "${color}"`),
	})
	if got := dataOf(t, x, "app", "color"); got != "blue" || len(x.Gaps) > 0 {
		t.Errorf("got %q, and the gaps %+v", got, x.Gaps)
	}
	if built := unitNamed(t, x, "apps").Built[0].Fields(); manifest.GetString(built, "data", "color") != "${color}" {
		t.Errorf("before postBuild it is %v", built)
	}
}

func TestTheRootIsReconciledWithItsOwnSettings(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("root", "path: cluster, postBuild: {substitute: {color: blue}}") +
			configMap("app", `color: "${color}"`),
	})
	if len(x.Units) != 1 || x.Root().ID.Name != "root" || x.Root().Parent != x.Root() || !x.Root().IsDefined() {
		t.Errorf("the root is %+v", x.Root())
	}
	if got := dataOf(t, x, "app", "color"); got != "blue" {
		t.Errorf("got %q", got)
	}
}

func TestADirectoryIsBuiltOnceForAllRounds(t *testing.T) {
	const from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}"
	f := newFleet(t, map[string]string{
		"cluster/all.yaml":  kustomization("apps", "path: apps, "+from) + kustomization("settings", "path: settings"),
		"settings/all.yaml": configMap("variables", "color: blue"),
		"apps/all.yaml":     configMap("app", `color: "${color}"`),
	})
	if got := dataOf(t, f.state(t), "app", "color"); got != "blue" || f.builds.Load() != 3 {
		t.Errorf("got %q after %d builds", got, f.builds.Load())
	}
}

func TestAKustomizationThatTwoApplyIsOneUnit(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("a", "path: shared") + kustomization("b", "path: shared"),
		"shared/all.yaml":  kustomization("apps", "path: apps"),
		"apps/all.yaml":    configMap("app", ""),
	})
	got := unitNamed(t, x, "apps").AppliedBy
	if len(x.Units) != 4 || !slices.Equal(got, []string{"flux-system/a", "flux-system/b"}) {
		t.Errorf("there are %d units, and it is applied by %v", len(x.Units), got)
	}
}

func TestAKustomizationForAnotherClusterIsNotFollowed(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("edge", "path: edge, kubeConfig: {secretRef: {name: edge}}"),
		"edge/all.yaml":    kustomization("apps", "path: apps"),
		"apps/all.yaml":    configMap("app", ""),
	})
	apps := unitNamed(t, x, "apps")
	if gap, _ := x.NotFollowed(apps); !apps.IsInOtherCluster() || !strings.Contains(gap.Reason, "another cluster") {
		t.Errorf("got %+v", gap)
	}
}

func TestAFailureNamesItsKustomizationAndLeavesTheOthers(t *testing.T) {
	for spec, want := range map[string]string{
		"path: broken": "broken/all.yaml",
		"path: apps, patchesStrategicMerge: [{}]":       "Flux has removed patchesStrategicMerge",
		"path: apps, targetNamespace: 1":                "does not fit Flux's API",
		"path: apps, postBuild: {substitute: {a-b: c}}": "cannot name a variable",
	} {
		plan, err := newFleet(t, map[string]string{
			"cluster/all.yaml": kustomization("bad", spec) + kustomization("good", "path: apps"),
			"broken/all.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {",
			"apps/all.yaml":    configMap("app", ""),
		}).follow(t)
		fixture.WantError(t, err, "Kustomization/flux-system/bad (cluster/all.yaml): ")
		fixture.WantError(t, err, want)
		if !plan.FollowsAny() {
			t.Errorf("%s: the other Kustomization is not followed", spec)
		}
	}
}

func TestAnUnknownVariableIsAGapInItsFieldAlone(t *testing.T) {
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("apps",
			"path: apps, postBuild: {substitute: {color: blue}, substituteFrom: [{kind: Secret, name: by-hand}]}"),
		"apps/all.yaml": configMap("app", `color: "${color}", host: "shop.${domain}"`) +
			kustomization("child", `path: "${stage}"`),
	})
	var got []string
	for _, gap := range x.GapsOf(cluster.UnknownVariable) {
		got = append(got, gap.Object.Name+" "+gap.Path.String()+" "+gap.Name)
	}
	if want := []string{"app data.host domain", "child spec.path stage"}; !slices.Equal(got, want) {
		t.Errorf("got the gaps %q, want %q", got, want)
	}
	if gap, _ := x.NotFollowed(unitNamed(t, x, "child")); gap.Kind != cluster.Blocked {
		t.Errorf("a Kustomization whose path is unknown has the gap %+v", gap)
	}
	if unset := unitNamed(t, x, "apps").Build.UnsetVariables; len(unset) > 0 {
		t.Errorf("%v count as unset", unset)
	}
}

func TestAPatchNeedsToMatchInOnlyOneOfTheKustomizationsThatShareIt(t *testing.T) {
	const patch = `{target: {name: %s}, patch: '[{"op": "add", "path": "/data/a", "value": "b"}]'}`
	x := stateOf(t, map[string]string{
		"cluster/all.yaml": kustomization("a", "path: a, components: [../shared]") +
			kustomization("b", "path: b, components: [../shared]"),
		"shared/kustomization.yaml": "kind: Component\npatches:\n- " + fmt.Sprintf(patch, "a") + "\n- " +
			fmt.Sprintf(patch, "typo"),
		"a/all.yaml": configMap("a", "size: small"),
		"b/all.yaml": configMap("b", "size: small"),
	})
	findings := slices.Concat(unitNamed(t, x, "a").Build.Findings, unitNamed(t, x, "b").Build.Findings)
	if len(findings) == 0 {
		t.Error("the patch that matches nowhere has no finding")
	}
	for _, f := range findings {
		if !strings.Contains(f.Message, "typo") {
			t.Errorf("got the finding %s", f.Message)
		}
	}
}
