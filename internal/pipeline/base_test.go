package pipeline

import (
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/git"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/testkit/fixture"
)

func TestAChangeAffectsItsOwnPathAndListingsAboveIt(t *testing.T) {
	top := fixture.WriteFiles(t, map[string]string{"apps/a/all.yaml": "", "apps/b/all.yaml": ""})
	changes := newChangeSet(git.Repo{Top: top}, []string{filepath.Join(top, "apps/a/all.yaml"), filepath.Join(top, "new"), filepath.Join(top, "eol/.gitattributes")})
	for _, c := range []struct {
		path           string
		isListed, want bool
	}{
		{"apps/a/all.yaml", false, true}, {"apps", true, true}, {"apps", false, false}, {"apps/b", true, false},
		{"new/deep/all.yaml", false, true}, {"eol/run.bat", false, true}, {"eol.yaml", false, false}, {"../outside.yaml", false, true},
	} {
		if got := changes.affects(filepath.Join(top, c.path), c.isListed); got != c.want {
			t.Errorf("affects(%s, %v) is %v", c.path, c.isListed, got)
		}
	}
}

func TestTargetsArePairedByNameAndThenByPath(t *testing.T) {
	base := checkout{top: "/base", targets: []config.Target{{Name: "moved", Path: "/base/a"}, {Name: "old-name", Path: "/base/b"}, {Name: "deleted", Path: "/base/c"}}}
	now := []config.Target{{Name: "new-name", Path: "/top/b"}, {Name: "moved", Path: "/top/d"}, {Name: "takes-old-path", Path: "/top/a"}, {Name: "copy", Path: "/top/b"}}
	if got, want := base.pair(now, "/top"), []int{1, 0, -1, -1}; !slices.Equal(got, want) {
		t.Errorf("got the pairs %v, want %v", got, want)
	}
}

func TestAnOutputHoldsAllBeneathIt(t *testing.T) {
	top := fixture.WriteFiles(t, map[string]string{"rendered/a.yaml": ""})
	guard := newSourceGuard([]manifestdir.Output{{Path: filepath.Join(top, "rendered")}, {}})
	for path, want := range map[string]bool{"rendered": true, "rendered/a/b.yaml": true, "rendered-old/b.yaml": false, ".": false} {
		if _, got := guard.holder(filepath.Join(top, path)); got != want {
			t.Errorf("the output holds %s: %v", path, got)
		}
	}
}
