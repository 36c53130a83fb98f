package plugin_test

import (
	"path/filepath"
	"testing"
	"time"

	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/testkit/fixture"
)

func script(t *testing.T, body string) plugin.Command {
	t.Helper()
	dir := fixture.WriteFiles(t, map[string]string{"plugin": "#!/bin/sh\n" + body})
	return plugin.Command{Name: "./plugin", Path: filepath.Join(dir, "plugin"), Dir: dir}
}

func TestRunExplainsAFailure(t *testing.T) {
	for _, test := range []struct {
		runner     plugin.Runner
		body, want string
	}{
		{plugin.Runner{Timeout: time.Minute}, "echo no such image >&2; exit 3", "no such image"},
		{plugin.Runner{Timeout: time.Minute}, "true", "printed nothing"},
		{plugin.Runner{Timeout: 50 * time.Millisecond}, "exec sleep 60", "50ms"},
		{plugin.Runner{Refuse: true}, "cat", "--no-exec"},
	} {
		_, err := test.runner.Run(t.Context(), script(t, test.body), []byte("input"), true)
		fixture.WantError(t, err, test.want)
	}
}

func TestRunWithholdsCredentials(t *testing.T) {
	for _, name := range []string{"COSIGN_PASSWORD", "SIGNING_KEY", "REGION"} {
		t.Setenv(name, name)
	}
	runner := plugin.Runner{Timeout: time.Minute, Withheld: []string{"SIGNING_KEY"}}
	if seen, err := runner.Run(t.Context(), script(t, `printf %s "$COSIGN_PASSWORD$SIGNING_KEY$REGION"`), nil, true); err != nil || string(seen) != "REGION" {
		t.Errorf("the plugin saw %q (%v)", seen, err)
	}
}

func TestFilterKeepsOrigins(t *testing.T) {
	drafts := fixture.Drafts(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key: old}}")
	drafts, err := plugin.Runner{Timeout: time.Minute}.Filter(t.Context(), script(t, "sed s/old/new/"), drafts)
	if err != nil || manifest.GetString(drafts[0].Fields, "data", "key") != "new" || drafts[0].Origin != "objects.yaml" {
		t.Errorf("got %v, %v", drafts, err)
	}
}
