package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/testkit/fixture"
)

// repository holds the objects of each Kustomization, by its name. That of the root is "root".
// A release has at most one object, which its labels tell.
type repository map[string][]string

func (r repository) index(t *testing.T) *cluster.Index {
	state := &cluster.State{Settings: cluster.Settings{FluxNamespace: "flux-system", InspectsReleases: true}}
	names := []string{"root"}
	var releases []*cluster.Unit
	for i := 0; i < len(names); i++ {
		id := reconcile.KustomizationKind
		id.Namespace = "flux-system"
		id.Name = names[i]
		unit := &cluster.Unit{Kind: cluster.Kustomization, Name: "flux-system/" + id.Name, ID: id}
		for _, object := range fixture.Set(t, strings.Join(r[id.Name], "\n---\n")) {
			object.Owner = unit.Name
			state.Objects = append(state.Objects, object)
			if release, isInstalled := object.HelmRelease(); isInstalled {
				installer := &cluster.Unit{Kind: cluster.HelmRelease, ID: release, Applied: manifest.Set{object}}
				releases = append(releases, installer)
			} else {
				unit.Applied = append(unit.Applied, object)
			}
			if object.ID.Kind == id.Kind && object.ID != id {
				names = append(names, object.ID.Name)
			}
		}
		state.Units = append(state.Units, unit)
	}
	state.Units = append(state.Units, releases...)
	return cluster.NewIndex(state)
}

func (r repository) model(t *testing.T) *reconcile.Model { return reconcile.New(r.index(t)) }

func kustomization(name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, "+
		"metadata: {name: %s, namespace: flux-system}, spec: {%s}}", name, strings.Join(spec, ", "))
}

func release(name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, "+
		"metadata: {name: %s, namespace: shop}, spec: {%s}}", name, strings.Join(spec, ", "))
}

func configMap(name string, metadata ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: shop, %s}}",
		name, strings.Join(metadata, ", "))
}

const (
	namespace     = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	pruneDisabled = "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
	installedByDB = "labels: {helm.toolkit.fluxcd.io/name: db, helm.toolkit.fluxcd.io/namespace: shop}"
)

func TestDeletions(t *testing.T) {
	a := configMap("a")
	apps := func(spec string, objects ...string) repository {
		return repository{"root": {kustomization("apps", spec)}, "apps": objects}
	}
	ordered := func(first, second string) repository {
		return repository{
			"root":  {kustomization("first"), kustomization("second", "dependsOn: [{name: first}]")},
			"first": {first}, "second": {second},
		}
	}
	inRelease := configMap("a", installedByDB)
	kept := configMap("a", installedByDB, "annotations: {helm.sh/resource-policy: keep}")
	for name, test := range map[string]struct {
		before, after repository
		want          string
	}{
		"an object is removed":           {apps("", a), apps(""), "a"},
		"nothing is pruned":              {apps("prune: false", a), apps("prune: false"), ""},
		"the change turns pruning on":    {apps("prune: false", a), apps("prune: true"), "a"},
		"it turns pruning off too late":  {apps("prune: true", a), apps("prune: false"), "a"},
		"the Kustomization is suspended": {apps("", a), apps("suspend: true"), "a"},
		"the object forbids pruning":     {apps("", configMap("a", pruneDisabled)), apps(""), ""},
		"it is ignored from now on": {
			apps("", a), apps("", configMap("a", "annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}")), "",
		},
		"the Kustomization is removed":   {apps("", a), repository{}, "apps a"},
		"it orphans its objects":         {apps("deletionPolicy: Orphan", a), repository{}, "apps"},
		"it deletes, and does not prune": {apps("prune: false, deletionPolicy: Delete", a), repository{}, "apps a"},
		"it was suspended":               {apps("suspend: true", a), repository{}, "apps"},
		"its parent does not prune": {
			repository{"root": {kustomization("apps", "prune: false")}, "apps": {kustomization("web")}, "web": {a}},
			apps("prune: false"), "",
		},
		"the root is removed": {
			repository{"root": {kustomization("root"), kustomization("apps")}, "apps": {a}}, apps("", a), "root apps a",
		},
		"an object moves while its old owner is suspended": {
			ordered(a, ""),
			repository{"root": {kustomization("first", "suspend: true"), kustomization("second")}, "second": {a}},
			"",
		},
		"an object moves later":   {ordered(a, ""), ordered("", a), "a"},
		"an object moves earlier": {ordered("", a), ordered(a, ""), ""},
		"a Namespace takes even a protected object": {
			apps("", namespace, configMap("a", pruneDisabled)), apps("", configMap("a", pruneDisabled)), "shop a",
		},
		"a release is removed": {apps("", release("db"), inRelease), apps(""), "db a"},
		"Helm ignores Flux's annotation": {
			apps("", release("db"), configMap("a", installedByDB, pruneDisabled)), apps(""), "db a",
		},
		"Helm keeps an object": {apps("", release("db"), kept), apps(""), "db"},
		"a release gets another name": {
			apps("", release("db"), inRelease), apps("", release("db", "releaseName: other"), inRelease), "a",
		},
		"its name is spelled out": {
			apps("", release("db"), inRelease), apps("", release("db", "releaseName: db"), inRelease), "",
		},
	} {
		var deleted []string
		for _, d := range reconcile.NewChange(test.before.model(t), test.after.model(t)).Deletions {
			deleted = append(deleted, d.ID.Name)
		}
		if got := strings.Join(deleted, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		before := test.before.index(t)
		outlives := reconcile.Outlives(before, test.after.index(t))
		for _, object := range before.Objects {
			if outlives(object) == slices.Contains(deleted, object.ID.Name) {
				t.Errorf("%s: Outlives disagrees about %s", name, object.ID)
			}
		}
	}
}

func TestDeadlocks(t *testing.T) {
	const (
		afterA    = "dependsOn: [{name: a}]"
		variables = "{apiVersion: v1, kind: ConfigMap, metadata: {name: variables, namespace: flux-system}}"
		reads     = "postBuild: {substituteFrom: [{kind: ConfigMap, name: variables, optional: %v}]}"
		checksB   = "healthChecks: [{apiVersion: v1, kind: ConfigMap, name: b, namespace: shop}]"
	)
	pair := func(specOfA, specOfB, inA, inB string) repository {
		return repository{"root": {kustomization("a", specOfA), kustomization("b", specOfB)}, "a": {inA}, "b": {inB}}
	}
	for name, test := range map[string]struct {
		repository
		// needed names what each deadlock starts with.
		needed string
	}{
		"a Namespace comes later":  {pair("", afterA, configMap("a"), namespace), "shop"},
		"a Namespace is unordered": {pair("", "", configMap("a"), namespace), ""},
		"the root needs a Namespace": {
			repository{"root": {kustomization("a"), configMap("a")}, "a": {namespace}}, "shop",
		},
		"variables come later":         {pair(fmt.Sprintf(reads, false), afterA, "", variables), "variables"},
		"they are optional":            {pair(fmt.Sprintf(reads, true), afterA, "", variables), ""},
		"a health check looks ahead":   {pair(checksB, afterA, "", configMap("b")), "b"},
		"wait turns health checks off": {pair("wait: true, "+checksB, afterA, "", configMap("b")), ""},
		"one of the two is suspended":  {pair(checksB, "suspend: true, "+afterA, "", configMap("b")), ""},
		"a release creates the Namespace too": {
			repository{
				"root": {kustomization("a"), kustomization("b", afterA), strings.Replace(
					release("c", "targetNamespace: shop, install: {createNamespace: true}"), "shop", "default", 1)},
				"a": {configMap("a")}, "b": {namespace},
			}, "",
		},
	} {
		var needed []string
		for _, cycle := range test.model(t).Order(nil).Deadlocks {
			needed = append(needed, cycle[0].Needed.Name)
		}
		if got := strings.Join(needed, " "); got != test.needed {
			t.Errorf("%s: got %q, want %q", name, got, test.needed)
		}
	}
}

func TestWhatIsGivenBreaksADeadlock(t *testing.T) {
	base := repository{"root": {kustomization("a")}, "a": {configMap("a")}}
	borrowed := base.model(t).Order(nil).Borrowed
	late := repository{"root": {kustomization("a"), configMap("a")}, "a": {namespace}}
	if !borrowed[manifest.ID{Kind: "Namespace", Name: "shop"}] || len(late.model(t).Order(borrowed).Deadlocks) > 0 {
		t.Errorf("the Namespace does not count as made by hand: %v", borrowed)
	}
}

func TestAccountFallsBackOnTheControllersDefault(t *testing.T) {
	const instance = "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, " +
		"metadata: {name: flux, namespace: flux-system}, spec: {cluster: {multitenant: true}}}"
	m := repository{"root": {instance, kustomization("a"), kustomization("b", "serviceAccountName: team")}}.model(t)
	a := m.Appliers[1].Account()
	b := m.Appliers[2].Account()
	if a != "default" || b != "team" {
		t.Errorf("the accounts are %q and %q", a, b)
	}
}
