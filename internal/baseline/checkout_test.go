package baseline

import (
	"slices"
	"testing"

	"gitops-build/internal/config"
)

func TestTargetsArePairedByNameAndThenByPath(t *testing.T) {
	base := checkout{top: "/base", targets: []config.Target{
		{Name: "moved", Path: "/base/a"}, {Name: "old-name", Path: "/base/b"}, {Name: "deleted", Path: "/base/c"},
	}}
	now := []config.Target{
		{Name: "new-name", Path: "/top/b"}, {Name: "moved", Path: "/top/d"},
		{Name: "takes-old-path", Path: "/top/a"}, {Name: "copy", Path: "/top/b"},
	}
	var got []string
	for _, pair := range base.pair(now, "/top") {
		switch {
		case pair.isNew:
			got = append(got, pair.After.Name+" is new")
		case pair.IsGone:
			got = append(got, pair.Before.Name+" is gone")
		default:
			got = append(got, pair.After.Name+" was "+pair.Before.Name)
		}
	}
	want := []string{
		"new-name was old-name", "moved was moved", "takes-old-path is new", "copy is new", "deleted is gone",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the pairs %q, want %q", got, want)
	}
}
