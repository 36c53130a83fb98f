package render_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/cache"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render"
	"gitops-build/internal/testkit/fixture"
)

const fleet = `
-- cluster/apps.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {sourceRef: {kind: GitRepository, name: flux-system}, path: ./apps}
-- apps/releases.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {color: blue}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: api, namespace: shop}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  valuesFrom: [{kind: ConfigMap, name: api-values}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: api-values, namespace: shop}, data: {values.yaml: "color: red"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated, namespace: shop}, data: {size: small}}
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- chart/templates/settings.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {shade: "{{ .Values.color }}"}}
`

func clusterIn(t *testing.T, archive string) config.Target {
	target := targetAt(fixture.WriteArchive(t, archive), "cluster")
	target.Recursive = true
	target.ExpandHelmReleases = true
	target.FluxNamespace = "flux-system"
	return target
}

func plan(t *testing.T, renderer render.Renderer, target config.Target) *render.Plan {
	t.Helper()
	p, err := renderer.Plan(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func expand(t *testing.T, p *render.Plan, skip map[manifest.ID]bool) *cluster.State {
	t.Helper()
	state, err := p.Expand(t.Context(), skip)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestAReleaseIsUnchangedOnlyIfAllItsInputsAre(t *testing.T) {
	for name, test := range map[string]struct{ from, to, kubeVersion, want string }{
		"another object":         {from: "small", to: "large", want: "api web"},
		"inline values":          {from: "color: blue", to: "color: green", want: "api"},
		"values in an object":    {from: "color: red", to: "color: green", want: "web"},
		"the chart's template":   {from: "shade:", to: "tint:"},
		"the Kubernetes version": {kubeVersion: "1.29.0"},
	} {
		renderer := newRenderer()
		renderer.Units = render.NewUnitCache(nil)
		after := clusterIn(t, strings.Replace(fleet, test.from, test.to, 1))
		after.KubeVersion = test.kubeVersion
		unchanged, _ := render.Unchanged(t.Context(), plan(t, renderer, clusterIn(t, fleet)), plan(t, renderer, after))
		var names []string
		for id, isUnchanged := range unchanged {
			if isUnchanged {
				names = append(names, id.Name)
			}
		}
		slices.Sort(names)
		if got := strings.Join(names, " "); got != test.want {
			t.Errorf("after a change to %s, %q are unchanged, want %q", name, got, test.want)
		}
	}
}

func TestNothingIsUnchangedBesideATargetThatDoesNotExist(t *testing.T) {
	target := clusterIn(t, fleet)
	got, _ := render.Unchanged(t.Context(), render.PlanNothing(target), plan(t, newRenderer(), target))
	if len(got) > 0 {
		t.Errorf("got %v", slices.Collect(maps.Keys(got)))
	}
	if state := expand(t, render.PlanNothing(target), nil); len(state.Objects) > 0 || len(state.Units) != 1 {
		t.Errorf("a target that does not exist has the State %+v", state)
	}
}

func TestExpandLeavesTheReleasesThatAreSkipped(t *testing.T) {
	api := manifest.ID{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease", Namespace: "shop", Name: "api"}
	state := expand(t, plan(t, newRenderer(), clusterIn(t, fleet)), map[manifest.ID]bool{api: true})
	names := strings.Fields(fixture.Names(state.Objects))
	if !slices.Contains(names, api.String()) || slices.Contains(names, "ConfigMap/shop/api") {
		t.Errorf("the release that is skipped is expanded: %v", names)
	}
	if !slices.Contains(names, "ConfigMap/shop/web") || fixture.Names(state.Replaced) != "HelmRelease/shop/web" {
		t.Errorf("the other release is not expanded: %v", names)
	}
}

func TestAUnitFromTheCacheStillCountsAsRead(t *testing.T) {
	renderer := newRenderer()
	renderer.Units = render.NewUnitCache(nil)
	first := expand(t, plan(t, renderer, clusterIn(t, fleet)), nil)
	second := expand(t, plan(t, renderer, clusterIn(t, fleet)), nil)
	if !slices.Contains(second.Origin.Files, "apps/releases.yaml") ||
		!slices.Equal(first.Origin.Files, second.Origin.Files) {
		t.Errorf("the first render has read %v, and the second %v", first.Origin.Files, second.Origin.Files)
	}
	if string(first.Objects.YAML()) != string(second.Objects.YAML()) {
		t.Errorf("the second render gives:\n%s", second.Objects.YAML())
	}
}

func TestTheCacheOnDiskGivesTheSameState(t *testing.T) {
	target := targetAt(fixture.WriteArchive(t, repository), "chart")
	store := cache.Open(t.TempDir(), "renders")
	renderAfresh := func() *cluster.State {
		renderer := newRenderer()
		renderer.Cache = store
		return expand(t, plan(t, renderer, target), nil)
	}
	first := renderAfresh()
	if second := renderAfresh(); !reflect.DeepEqual(first, second) {
		t.Errorf("got %+v, and then %+v", first, second)
	}
	fixture.WriteIn(t, target.Root, map[string]string{
		"chart/templates/new.yaml": "{apiVersion: v1, kind: Service, metadata: {name: new, namespace: shop}}",
	})
	if third := renderAfresh(); len(third.Objects) != 2 {
		t.Errorf("after a change it gives %s", fixture.Names(third.Objects))
	}
}

func TestStagesAreUnitsOfAPlainTarget(t *testing.T) {
	target := targetAt(fixture.WriteArchive(t, repository+`-- chart/templates/hook.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: shop, annotations: {helm.sh/hook: pre-install}}}
`), "chart")
	target.Stages = true
	state := expand(t, plan(t, newRenderer(), target), nil)
	var got []string
	for _, stage := range state.UnitsOf(cluster.Stage) {
		got = append(got, stage.Name+": "+fixture.Names(stage.Applied))
	}
	if want := []string{"pre: ConfigMap/shop/first", "main: Service/shop/web"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
