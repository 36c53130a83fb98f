package committed_test

import (
	"path/filepath"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/committed"
	"gitops-build/internal/config"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/testkit/fixture"
)

func guardOf(root, name string) committed.Guard {
	return committed.NewGuard([]manifestdir.Output{{Path: filepath.Join(root, name)}, {}})
}

func TestAnOutputHoldsAllBeneathIt(t *testing.T) {
	top := fixture.WriteFiles(t, map[string]string{"rendered/a.yaml": ""})
	for path, want := range map[string]bool{
		"rendered": true, "rendered/a/b.yaml": true, "rendered-old/b.yaml": false, ".": false,
	} {
		if got := guardOf(top, "rendered").Holds(filepath.Join(top, path)); got != want {
			t.Errorf("the output holds %s: %v", path, got)
		}
	}
}

func TestAnOutputMayLieInAChartButNotInItsSources(t *testing.T) {
	files := map[string]string{
		"chart/templates/a.yaml": settings, "chart/golden/a.yaml": settings, "chart/values.yaml": "color: blue",
	}
	root := fixture.WriteFiles(t, files)
	target := config.Target{Path: filepath.Join(root, "chart")}
	target.Root = root
	for _, test := range []struct {
		kind      cluster.SourceKind
		output    string
		isAllowed bool
	}{
		{cluster.FromChart, "chart/golden", true},
		{cluster.FromChart, "chart/templates", false},
		{cluster.FromChart, "chart/values.yaml", false},
		{cluster.FromManifests, "chart/golden", false},
		{cluster.FromManifests, "rendered", true},
	} {
		origin := cluster.Origin{Kind: test.kind}
		for name := range files {
			origin.Files = append(origin.Files, name)
		}
		if err := guardOf(root, test.output).Check(target, origin); (err == nil) != test.isAllowed {
			t.Errorf("%+v: the error is %v", test, err)
		}
	}
}

func TestTheSourcesOfATargetThatIsNotRenderedAreGuardedToo(t *testing.T) {
	store, target := storeOf(t, "{path: app}, {path: other}", map[string]string{"other/a.yaml": settings})
	fixture.WantError(t, store.CheckAllTargets(t.Context(), guardOf(target.Root, "other")), "other/a.yaml")
	if err := store.CheckAllTargets(t.Context(), guardOf(target.Root, "rendered")); err != nil {
		t.Error(err)
	}
}
