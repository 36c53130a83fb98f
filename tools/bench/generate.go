//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const kustomization = `namespace: %[1]s
helmGlobals:
  chartHome: ../../charts
helmCharts:
- name: metrics-server
  releaseName: %[1]s
  namespace: %[1]s
  valuesFile: values.yaml
`

// generate makes a Git repository of n kustomizations over one chart, each with
// values of its own, and then changes one value. It returns their paths.
func generate(dir, chart string, n int) ([]string, error) {
	if err := os.CopyFS(filepath.Join(dir, "charts", "metrics-server"), os.DirFS(chart)); err != nil {
		return nil, err
	}
	files := map[string]string{"gitops-build.yaml": "version: 1\ntargets:\n- path: apps/*\n"}
	var targets []string
	for i := range n {
		name := fmt.Sprintf("app-%04d", i)
		targets = append(targets, "apps/"+name)
		files["apps/"+name+"/kustomization.yaml"] = fmt.Sprintf(kustomization, name)
		files["apps/"+name+"/values.yaml"] = fmt.Sprintf("replicas: %d\npodLabels:\n  team: team-%d\n", 1+i%3, i)
	}
	for name, text := range files {
		if err := write(filepath.Join(dir, name), text); err != nil {
			return nil, err
		}
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "targets"}} {
		if output, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("git: %w\n%s", err, output)
		}
	}
	return targets, write(filepath.Join(dir, targets[n/2], "values.yaml"), "replicas: 9\n")
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}
