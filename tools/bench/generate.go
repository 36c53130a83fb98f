//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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
	if err := commit(dir, files); err != nil {
		return nil, err
	}
	return targets, write(filepath.Join(dir, targets[n/2], "values.yaml"), "replicas: 9\n")
}

// commit writes files, and commits them to a new repository.
func commit(dir string, files map[string]string) error {
	for name, text := range files {
		if err := write(filepath.Join(dir, name), text); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "targets"}} {
		if output, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("git: %w\n%s", err, output)
		}
	}
	return nil
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

// app is five objects that refer to each other by name.
const app = `apiVersion: v1
kind: ServiceAccount
metadata:
  name: NAME
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
data:
  LOG_LEVEL: info
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
spec:
  selector:
    app: NAME
  ports:
  - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  labels:
    app: NAME
spec:
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      serviceAccountName: NAME
      containers:
      - name: app
        image: registry.example.com/app:1
        envFrom:
        - configMapRef:
            name: NAME
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: NAME
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
- kind: ServiceAccount
  name: NAME
`

// patches has one item for each way in which a patch can find its object.
var patches = []string{
	"- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {replicas: 3}}'\n",
	"- {target: {kind: Deployment, name: NAME}, patch: '- {op: add, path: /spec/replicas, value: 3}'}\n",
	"- {target: {labelSelector: app=NAME}, patch: '{kind: Any, metadata: {name: any}, spec: {replicas: 3}}'}\n",
	"- {target: {kind: Deployment, name: 'NAME(-canary)?'}, patch: '{kind: Any, metadata: {name: any}, spec: {replicas: 3}}'}\n",
}

// generateOneTarget writes a base of n objects, and an overlay with a prefix, a
// namespace, labels, and a patch for every 25 objects.
func generateOneTarget(dir string, n int) error {
	base := "resources:\n"
	overlay := "resources: [../base]\nnamespace: shop\nnamePrefix: shop-\nlabels: [{pairs: {team: shop}, includeSelectors: true}]\npatches:\n"
	for i := range n / 5 {
		name := fmt.Sprintf("app-%04d", i)
		base += "- " + name + ".yaml\n"
		if i%5 == 0 {
			overlay += strings.ReplaceAll(patches[i/5%len(patches)], "NAME", name)
		}
		if err := write(filepath.Join(dir, "base", name+".yaml"), strings.ReplaceAll(app, "NAME", name)); err != nil {
			return err
		}
	}
	return errors.Join(write(filepath.Join(dir, "base", "kustomization.yaml"), base), write(filepath.Join(dir, "overlay", "kustomization.yaml"), overlay))
}
