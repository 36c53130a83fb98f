//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// fleetCharts holds the charts that the apps of a fleet take in turn, and values under which releases do not collide.
var fleetCharts = []struct{ name, values string }{
	{"podinfo", "{podAnnotations: {revision: first}}"},
	{"metrics-server", "{podAnnotations: {revision: first}, apiService: {create: false}}"},
	{"external-dns", "{podAnnotations: {revision: first}, policy: upsert-only}"},
	{"ingress-nginx", "{controller: {podAnnotations: {revision: first}, ingressClassResource: {name: NAME}}}"},
	{"cert-manager", "{podAnnotations: {revision: first}}"},
}

const fleetRelease = `apiVersion: v1
kind: Namespace
metadata:
  name: NAME
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: NAME
spec:
  interval: 10m
  install: {crds: Skip}
  chart:
    spec:
      chart: ./charts/CHART
      reconcileStrategy: ChartVersion
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values: VALUES
`

// fleet is a repository whose clusters all apply the same apps. Each app has a Kustomization and a HelmRelease.
type fleet struct{ clusters, apps int }

// generate writes and commits the fleet, and then changes a value of one app.
func (f fleet) generate(dir, corpus string) error {
	for _, chart := range fleetCharts {
		from := os.DirFS(filepath.Join(corpus, "charts", chart.name))
		if err := os.CopyFS(filepath.Join(dir, "charts", chart.name), from); err != nil {
			return err
		}
	}
	files := map[string]string{"gitops-build.yaml": "version: 1\ntargets:\n- {path: clusters/*, recursive: true}\n"}
	for i := range f.apps {
		name := fmt.Sprintf("app-%04d", i)
		chart := fleetCharts[i%len(fleetCharts)]
		release := strings.NewReplacer("CHART", chart.name, "VALUES", chart.values).Replace(fleetRelease)
		files["apps/"+name+"/release.yaml"] = strings.ReplaceAll(release, "NAME", name)
		files["apps/"+name+"/kustomization.yaml"] = "namespace: " + name + "\nresources: [release.yaml]\n"
		for cluster := range f.clusters {
			path := fmt.Sprintf("clusters/c%02d/%s.yaml", cluster, name)
			files[path] = strings.ReplaceAll(appKustomization, "NAME", name)
		}
	}
	if err := commit(dir, files); err != nil {
		return err
	}
	const changed = "apps/app-0001/release.yaml"
	return write(filepath.Join(dir, changed), strings.Replace(files[changed], "revision: first", "revision: second", 1))
}
