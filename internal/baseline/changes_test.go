package baseline

import (
	"path/filepath"
	"testing"

	"gitops-build/internal/git"
	"gitops-build/internal/testkit/fixture"
)

func TestAChangeAffectsItsOwnPathAndListingsAboveIt(t *testing.T) {
	top := fixture.WriteFiles(t, map[string]string{"apps/a/all.yaml": "", "apps/b/all.yaml": ""})
	changes := newChanges(git.Repo{Top: top}, []string{
		filepath.Join(top, "apps/a/all.yaml"), filepath.Join(top, "new"), filepath.Join(top, "eol/.gitattributes"),
	})
	for _, c := range []struct {
		path           string
		isListed, want bool
	}{
		{"apps/a/all.yaml", false, true}, {"apps", true, true}, {"apps", false, false}, {"apps/b", true, false},
		{"new/deep/all.yaml", false, true}, {"eol/run.bat", false, true},
		{"eol.yaml", false, false}, {"../outside.yaml", false, true},
	} {
		if got := changes.Affects(filepath.Join(top, c.path), c.isListed); got != c.want {
			t.Errorf("affects(%s, %v) is %v", c.path, c.isListed, got)
		}
	}
}
