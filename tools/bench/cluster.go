package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// appKustomization applies the directory of one app. fluxKustomization also patches it, and replaces its variables.
const appKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: NAME
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/NAME
`

const fluxKustomization = appKustomization + `  targetNamespace: NAME
  components: [../../components/disk]
  patches:
  - {target: {kind: Deployment}, patch: '- {op: add, path: /spec/replicas, value: 3}'}
  postBuild:
    substitute: {APP: NAME}
`

const helmRelease = `---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: NAME
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/metrics-server
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    replicas: 1
`

const claim = `apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ${APP}
spec:
  resources: {requests: {storage: '${CAPACITY:=1Gi}'}}
`

// generateCluster writes and commits a cluster of n Kustomizations, each with a HelmRelease of chart, and then
// changes one of them. It returns the commands with which flux builds them.
func generateCluster(dir, chart string, n int) ([][]string, error) {
	if err := os.CopyFS(filepath.Join(dir, "charts", "metrics-server"), os.DirFS(chart)); err != nil {
		return nil, err
	}
	files := map[string]string{
		"gitops-build.yaml":                  "version: 1\ntargets:\n- {path: cluster, recursive: true}\n",
		"components/disk/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [claim.yaml]\n",
		"components/disk/claim.yaml":         claim,
	}
	var commands [][]string
	name := ""
	for i := range n {
		name = fmt.Sprintf("app-%04d", i)
		files["cluster/"+name+".yaml"] = strings.ReplaceAll(fluxKustomization, "NAME", name)
		files["apps/"+name+"/kustomization.yaml"] = "resources: [app.yaml]\n"
		files["apps/"+name+"/app.yaml"] = strings.ReplaceAll(app+helmRelease, "NAME", name)
		commands = append(commands, []string{"flux", "build", "kustomization", name, "--dry-run", "--path", "apps/" + name, "--kustomization-file", "cluster/" + name + ".yaml"})
	}
	if err := commit(dir, files); err != nil {
		return nil, err
	}
	changed := "apps/" + name + "/app.yaml"
	return commands, write(filepath.Join(dir, changed), strings.Replace(files[changed], "replicas: 1", "replicas: 9", 1))
}
