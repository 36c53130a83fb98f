package committed_test

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/committed"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {color: blue}}\n"

// storeOf returns the Store of a repository that has the directory app, some more files, and some targets.
func storeOf(t *testing.T, targets string, files map[string]string) (committed.Store, config.Target) {
	t.Helper()
	dir := fixture.WriteFiles(t, files)
	fixture.WriteIn(t, dir, map[string]string{
		config.FileName: "{version: 1, targets: [" + targets + "]}", "app/settings.yaml": settings,
	})
	request := config.Request{Dir: dir}
	project, err := config.Resolve(request)
	if err != nil {
		t.Fatal(err)
	}
	renderer := render.Renderer{
		Files: new(workspace.Workspace), Charts: chart.NewSource(chart.Options{}), Keys: new(secret.Keys),
	}
	return committed.Store{Request: request, Project: project, Renderer: renderer}, project.Targets[0]
}

// sidesOf returns a target's render and its manifests.
func sidesOf(t *testing.T, store committed.Store, target config.Target) (state, manifests *cluster.State) {
	t.Helper()
	state, err := store.Renderer.Render(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	if manifests, err = store.Read(t.Context(), target); err != nil {
		t.Fatal(err)
	}
	return state, manifests
}

func codesOf(findings finding.List) []finding.Code {
	var codes []finding.Code
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestAKustomizationAmongTheManifestsIsBuiltOnlyIfItIsMeantToBe(t *testing.T) {
	const renames = "{resources: [settings.yaml], namePrefix: a-}"
	for name, test := range map[string]struct {
		options, kustomization, want string
		isWarned                     bool
	}{
		"it lists the files":   {"", "resources: [settings.yaml]", "settings", false},
		"it changes the files": {"", renames, "settings", true},
		"it cannot be built":   {"", "resources: [missing.yaml]", "settings", true},
		"with loose":           {", loose: true", renames, "a-settings", false},
		"it reaches outside":   {"", "{resources: [../app/settings.yaml], namePrefix: b-}", "b-settings", false},
	} {
		store, target := storeOf(t, "{path: app, manifests: deploy"+test.options+"}",
			map[string]string{"deploy/settings.yaml": settings, "deploy/kustomization.yaml": test.kustomization})
		_, manifests := sidesOf(t, store, target)
		isWarned := slices.Contains(codesOf(manifests.Findings), finding.KustomizationIgnored)
		if got := fixture.Names(manifests.Objects); got != "ConfigMap/shop/"+test.want || isWarned != test.isWarned {
			t.Errorf("%s: got %s, and the findings %v", name, got, manifests.Findings)
		}
	}
}

func TestReadRefusesManifestsThatCannotBeCompared(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"deploy does not exist":   nil,
		"ConfigMap/shop/settings": {"deploy/a.yaml": settings, "deploy/b.yaml": settings},
		"deploy/a.yaml":           {"deploy/a.yaml": "{broken"},
	} {
		store, target := storeOf(t, "{path: app, manifests: deploy}", files)
		_, err := store.Read(t.Context(), target)
		fixture.WantError(t, err, want)
	}
}

func TestCheckSettingsRefusesAComparisonOfNothing(t *testing.T) {
	for options, want := range map[string]string{
		"loose: true":                     "need manifests to compare with",
		"subset: true, manifests: deploy": "would compare nothing",
	} {
		store, target := storeOf(t, "{path: app, "+options+"}", map[string]string{"deploy/empty.yaml": "\n"})
		_, manifests := sidesOf(t, store, target)
		fixture.WantError(t, store.CheckSettings(target, manifests), want)
	}
}

func TestAnAcceptedDifferenceHoldsOnlyWhileItStaysTheSame(t *testing.T) {
	const targets = "{path: app, manifests: deploy, accepted: accepted.yaml}"
	withColor := func(color string) map[string]string {
		return map[string]string{"deploy/settings.yaml": strings.Replace(settings, "blue", color, 1)}
	}
	store, target := storeOf(t, targets, withColor("red"))
	state, manifests := sidesOf(t, store, target)
	_, err := store.CompareAccepting(target, state, manifests, false)
	fixture.WantError(t, err, "accepted.yaml does not exist")
	drift, err := store.CompareAccepting(target, state, manifests, true)
	if err != nil {
		t.Fatal(err)
	}
	file, err := drift.Accepted.YAML()
	if err != nil {
		t.Fatal(err)
	}
	for color, want := range map[string]struct{ changes, unused int }{"red": {0, 0}, "green": {1, 1}, "blue": {0, 1}} {
		files := withColor(color)
		files["accepted.yaml"] = string(file)
		store, target := storeOf(t, targets, files)
		state, manifests := sidesOf(t, store, target)
		drift, err := store.CompareAccepting(target, state, manifests, false)
		if err != nil || len(drift.Comparison.Changes) != want.changes || len(drift.Findings) != want.unused {
			t.Errorf("with %s: got %+v, %v", color, drift, err)
		}
	}
}

func TestOutputsRefuses(t *testing.T) {
	files := map[string]string{"overlay/kustomization.yaml": "resources: [../app/settings.yaml]"}
	for targets, want := range map[string]string{
		"{path: app}": "no manifests to write",
		"{path: app, manifests: deploy, loose: true}":                               "refuses --loose and --subset",
		"{path: app, manifests: overlay}":                                           "resources in other directories",
		"{path: app, manifests: ../deploy}":                                         "outside the root",
		"{path: app, manifests: deploy}, {name: b, path: app, manifests: deploy/b}": "deploy/b are within",
	} {
		store, _ := storeOf(t, targets, files)
		_, err := store.Outputs()
		fixture.WantError(t, err, want)
	}
}

func TestANewOutputIsADirectoryUnlessItIsNamedLikeAFile(t *testing.T) {
	store, _ := storeOf(t, "{path: app, manifests: a}, {name: b, path: app, manifests: b.yaml}, {name: c, path: app}",
		nil)
	outputs, err := store.Outputs()
	if err != nil || !outputs[0].IsFolder || outputs[1].IsFolder || outputs[2].Path != "" {
		t.Errorf("got %+v, %v", outputs, err)
	}
}

func TestAnUpdateReplacesABrokenFileOnlyAfterAMergeConflict(t *testing.T) {
	for text, mayReplace := range map[string]bool{
		"<<<<<<< HEAD\napiVersion: v1\n=======\napiVersion: v2\n>>>>>>> other\n": true,
		"{some notes that the user keeps":                                        false,
	} {
		store, target := storeOf(t, "{path: app, manifests: all.yaml}", map[string]string{"all.yaml": text})
		_, err := store.ReadToReplace(target, manifestdir.Output{Path: target.Manifests})
		if (err == nil) != mayReplace {
			t.Errorf("%q: the error is %v", text, err)
		}
	}
}

func TestOnlyAGeneratedDirectoryWithoutATargetIsAnOrphan(t *testing.T) {
	store, target := storeOf(t, "{path: app, manifests: rendered/app}",
		map[string]string{"rendered/by-hand/a.yaml": settings})
	for _, name := range []string{"/rendered/app", "/rendered/deleted"} {
		output := manifestdir.Output{Path: target.Root + name, IsFolder: true, Set: fixture.Set(t, settings)}
		if err := manifestdir.Write(target.Root, output); err != nil {
			t.Fatal(err)
		}
	}
	if got := store.Orphans()[0]; len(got) != 1 || !strings.HasPrefix(got[0].Message, "rendered/deleted ") {
		t.Errorf("got %+v", got)
	}
	store.Project.All = false
	if got := store.Orphans(); got != nil {
		t.Errorf("a run of some targets gives %+v", got)
	}
}
