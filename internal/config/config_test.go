package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
)

// FuzzConfig holds that any config file gives targets, or an error with its fix.
func FuzzConfig(f *testing.F) {
	for _, text := range []string{
		"version: 1\ndefaults: &d {kubeVersion: 1.30, substitute: {A: b}}\ntargets: [{<<: *d, path: a, ignore: [Pod, {path: a}]}]\n",
		"version: 1\ntargets:\n- path: '*'\n  postRenderers: [{exec: {command: ./a}}, {kustomize: {patches: [{path: a}]}}]\n",
		"version: 1\ntargets: [{path: 'oci://a/b', pluginTimeout: 1s, setFile: [a=b]}]\n",
	} {
		f.Add(text)
	}
	dir := disk.Real(f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		project, err := config.Resolve(config.Request{Dir: dir})
		if err != nil && fault.Fix(err) == "" || err == nil && len(project.Targets) == 0 {
			t.Fatalf("got neither a target nor a fix: %v", err)
		}
	})
}
