package render

import (
	"path/filepath"
	"testing"

	"gitops-build/internal/cache"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

// unitCheckout is a checkout whose only unit reads app/all.yaml.
type unitCheckout struct {
	workspace *workspace.Workspace
	root      string
}

func checkoutWith(t *testing.T, files map[string]string) unitCheckout {
	return unitCheckout{workspace: &workspace.Workspace{SkipDigests: true}, root: fixture.WriteFiles(t, files)}
}

// builds reports whether the cache had to build the unit.
func (c unitCheckout) builds(t *testing.T, units *UnitCache, namePrefix string, as reuse) (isBuilt bool) {
	t.Helper()
	files := c.workspace.Reader(workspace.Scope{Root: c.root})
	request := flux.BuildRequest{Source: c.root, Dir: filepath.Join(c.root, "app")}
	request.Settings.NamePrefix = namePrefix
	key := checkoutKey{checkout: checkout{workspace: c.workspace, scope: c.root}, request: unitKey(request, c.root)}
	unit := units.do(key, files, nil, func() builtUnit {
		isBuilt = true
		record := files.ForkWithDigests()
		_, err := record.ReadFile(filepath.Join(c.root, "app", "all.yaml"))
		return builtUnit{build: &flux.Build{}, record: record, err: err, reuse: as}
	})
	if unit.err == nil && len(unit.record.Contents()) != 1 {
		t.Error("the record lacks the file")
	}
	return isBuilt
}

func TestABuildServesEachCheckoutThatHasItsInputs(t *testing.T) {
	for name, test := range map[string]struct {
		files      map[string]string
		namePrefix string
		isBuilt    bool
	}{
		"the same files":       {files: map[string]string{"app/all.yaml": "a", "other.yaml": "b"}},
		"an input has changed": {files: map[string]string{"app/all.yaml": "b"}, isBuilt: true},
		"an input is missing":  {files: map[string]string{"app/other.yaml": "a"}, isBuilt: true},
		"other settings":       {files: map[string]string{"app/all.yaml": "a"}, namePrefix: "a-", isBuilt: true},
	} {
		units := NewUnitCache(nil)
		checkoutWith(t, map[string]string{"app/all.yaml": "a"}).builds(t, units, "", reuseAlways)
		if got := checkoutWith(t, test.files).builds(t, units, test.namePrefix, reuseAlways); got != test.isBuilt {
			t.Errorf("%s: built again is %t, want %t", name, got, test.isBuilt)
		}
	}
}

func TestABuildGoesNoFurtherThanItsReuseAllows(t *testing.T) {
	type builds struct{ inCheckout, inRun, inNextRun bool }
	files := map[string]string{"app/all.yaml": "a"}
	for as, want := range map[reuse]builds{
		reuseNever:      {inCheckout: true, inRun: true, inNextRun: true},
		reuseInCheckout: {inRun: true, inNextRun: true},
		reuseInRun:      {inNextRun: true},
		reuseAlways:     {},
	} {
		dir := t.TempDir()
		units := NewUnitCache(cache.Open(dir, "renders"))
		first := checkoutWith(t, files)
		first.builds(t, units, "", as)
		got := builds{
			inCheckout: first.builds(t, units, "", as),
			inRun:      checkoutWith(t, files).builds(t, units, "", as),
			inNextRun:  checkoutWith(t, files).builds(t, NewUnitCache(cache.Open(dir, "renders")), "", as),
		}
		if got != want {
			t.Errorf("reuse %d builds again %+v, want %+v", as, got, want)
		}
	}
}

func TestOnlyThePathsOfARequestAreRelativeToItsRoot(t *testing.T) {
	keyIn := func(root, namePrefix string) string {
		request := flux.BuildRequest{Source: root, Dir: filepath.Join(root, "app")}
		request.Settings.NamePrefix = namePrefix
		return unitKey(request, root)
	}
	if keyIn("/one", "a") != keyIn("/two", "a") {
		t.Error("one request has two keys")
	}
	if keyIn("/one", "/one") == keyIn("/two", "/two") {
		t.Error("settings that name their roots have one key")
	}
}
