package host_test

import (
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/host"
)

func TestAContextWithoutAHostGivesTheProcess(t *testing.T) {
	t.Setenv("SHOP_REGION", "eu")
	if got := host.From(t.Context()).Getenv("SHOP_REGION"); got != "eu" {
		t.Errorf("got %q, want eu", got)
	}
}

func TestAnotherEnvironmentHidesThatOfTheProcess(t *testing.T) {
	t.Setenv("SHOP_REGION", "eu")
	entries := []string{"TIER=web", "TIER=db=primary"}
	h := host.From(host.With(t.Context(), host.Process().WithEnv(entries)))
	for name, want := range map[string]string{"SHOP_REGION": "", "TIER": "db=primary"} {
		if got := h.Getenv(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	clear(h.Environ())
	if got := h.Environ(); !slices.Equal(got, entries) || got[0] == "" {
		t.Errorf("a caller's edit has changed the environment to %q", got)
	}
}

func TestPathsStartAtTheWorkingDirectory(t *testing.T) {
	dir := t.TempDir()
	elsewhere := filepath.Join(t.TempDir(), "key.pub")
	separator := string(filepath.Separator)
	for name, want := range map[string]string{
		"key.pub":         filepath.Join(dir, "key.pub"),
		"out" + separator: filepath.Join(dir, "out") + separator,
		elsewhere:         elsewhere,
		"":                "",
	} {
		if got := (host.Host{Dir: dir}).Path(name); got != want {
			t.Errorf("%q leads to %q, want %q", name, got, want)
		}
	}
	if got := host.Process().Path("key.pub"); got != "key.pub" {
		t.Errorf("the process itself gets %q", got)
	}
}
