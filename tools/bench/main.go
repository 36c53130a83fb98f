//go:build unix

// Command bench times gitops-build beside kustomize and Helm, and prints the
// table of docs/performance.md. It fails if a target is missed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var stableApps = []string{"argo-cd", "cert-manager", "envoy-gateway", "external-dns", "ingress-nginx", "keda", "metrics-server", "traefik"}

func main() {
	log.SetFlags(0)
	b := bench{}
	flag.StringVar(&b.program, "program", "bin/gitops-build", "the binary to time")
	flag.StringVar(&b.corpus, "corpus", "", "directory with apps/, charts/, clusters/production and kubeflow/")
	flag.IntVar(&b.runs, "runs", 5, "pairs of runs for each figure")
	flag.StringVar(&b.only, "only", "", "run only the rows whose name holds this text")
	flag.StringVar(&b.against, "against", "", "another build of gitops-build to do each row's work, as the other")
	flag.Parse()
	if err := b.run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

type bench struct {
	program, corpus, only, against string
	runs, missed                   int
}

func (b *bench) run() (err error) {
	if b.program, err = filepath.Abs(b.program); err != nil {
		return err
	}
	apps, _ := filepath.Glob(filepath.Join(b.corpus, "apps", "*")) // The pattern is valid.
	if b.corpus == "" || len(apps) == 0 {
		return fmt.Errorf("there are no apps in the corpus %q; run make bench CORPUS=DIR", b.corpus)
	}
	for i, app := range apps {
		apps[i] = "apps/" + filepath.Base(app)
	}
	temp, err := os.MkdirTemp("", "gitops-build-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	cases, err := b.cases(apps, temp)
	if err != nil {
		return err
	}
	cases = slices.Concat(cases, b.fleetRows(temp), b.generatedRows(temp))
	fmt.Println("| Work | Ours | Other | Ratio | Target | Our memory | Other's |\n| --- | --- | --- | --- | --- | --- | --- |")
	for _, c := range cases {
		if !strings.Contains(c.name, b.only) {
			continue
		}
		if b.against != "" {
			c = c.against(b.against)
		}
		if err := b.compare(c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if b.missed > 0 {
		return fmt.Errorf("targets missed: %d", b.missed)
	}
	return nil
}

func (b *bench) cases(apps []string, temp string) ([]comparison, error) {
	stable := make([]string, len(stableApps))
	for i, app := range stableApps {
		stable[i] = "apps/" + app
	}
	small, large := filepath.Join(temp, "small"), filepath.Join(temp, "large")
	chart := filepath.Join(b.corpus, "charts", "metrics-server")
	many, err := generate(small, chart, 200)
	if err != nil {
		return nil, err
	}
	if _, err := generate(large, chart, 2000); err != nil {
		return nil, err
	}
	few, thousands := filepath.Join(temp, "500-objects"), filepath.Join(temp, "5000-objects")
	if err := errors.Join(generateOneTarget(few, 500), generateOneTarget(thousands, 5000)); err != nil {
		return nil, err
	}
	ours := func(dir string, exit int, args ...string) work {
		return work{dir: dir, exit: exit, commands: [][]string{append(append([]string{b.program}, args...), "--kube-version", "1.34.0", "--cache-dir", filepath.Join(temp, "cache"))}}
	}
	cold := func(dir string, targets ...string) work {
		return ours(dir, 0, append([]string{"build", "--no-cache"}, targets...)...)
	}
	recipient, err := generateSecretValues(temp, 300)
	if err != nil {
		return nil, err
	}
	push := func(values string) work {
		return ours(b.corpus, 0, "push", "charts/kube-prometheus-stack", "--no-cache", "--include-crds", "-n", "monitoring", "-f", filepath.Join(temp, values),
			"--seal", recipient, "--to", "oci-layout://"+filepath.Join(temp, "layout"), "--dry-run")
	}
	cluster, largeCluster := filepath.Join(temp, "cluster"), filepath.Join(temp, "large-cluster")
	fluxBuilds, err := generateCluster(cluster, chart, 200)
	if err == nil {
		_, err = generateCluster(largeCluster, chart, 2000)
	}
	if err != nil {
		return nil, err
	}
	release := filepath.Join(temp, "release", "gitops-build")
	return []comparison{
		{name: "12 apps, no cache", ours: cold(b.corpus, apps...), other: peer(b.corpus, apps...), ratio: 8},
		{name: "clusters/production, no cache", ours: cold(b.corpus, "clusters/production"), other: peer(b.corpus, "clusters/production"), ratio: 7, memory: 1},
		{name: "kubeflow, no cache", ours: cold(b.corpus, "kubeflow/example"), other: peer(b.corpus, "kubeflow/example"), ratio: 8, memory: 1},
		{
			name: "8 stable apps, warm cache", ratio: 60,
			ours: ours(b.corpus, 0, append([]string{"build"}, stable...)...), other: peer(b.corpus, stable...),
		},
		{name: "200 small targets, no cache", ours: cold(small), other: peer(small, many...), ratio: 18},
		{name: "diff of 1 among 200, against our full build", ours: ours(small, 1, "diff", "--no-cache", "--base", "HEAD"), other: cold(small), ratio: 4},
		{name: "2,000 targets, against our 200", ours: cold(large), other: cold(small), ratio: 1.0 / 12, memory: 2},
		{name: "5,000 objects in one target, against our 500", ours: cold(thousands, "overlay"), other: cold(few, "overlay"), ratio: 1.0 / 12},
		{name: "300 encrypted values, against the same in the clear", ours: push("encrypted.yaml"), other: push("plain.yaml"), ratio: 1.0 / 2},
		{
			name: "verify of clusters/production, against our build", ratio: 1 / 1.5,
			ours: ours(b.corpus, 0, "verify", "--no-cache", "--allow", "unstable-output", "clusters/production"), other: cold(b.corpus, "clusters/production"),
		},
		{
			name: "20 starts, against the first release", ratio: 1 / 1.2, ours: starts(b.program), other: starts(release),
			prepare: func() error { return buildRelease(firstRelease, release) },
		},
		{name: "cluster of 200 Kustomizations", ours: cold(cluster), other: work{dir: cluster, commands: fluxBuilds}, ratio: 10},
		{name: "cluster of 2,000, against our 200", ours: cold(largeCluster), other: cold(cluster), ratio: 1.0 / 12},
		{
			name: "cluster diff of 1 among 200 HelmReleases, against our full build", ratio: 4,
			ours: ours(cluster, 1, "diff", "--no-cache", "--expand-helmreleases", "--base", "HEAD"), other: cold(cluster, "--expand-helmreleases"),
		},
	}, nil
}

func peer(dir string, targets ...string) work {
	w := work{dir: dir}
	for _, target := range targets {
		w.commands = append(w.commands, []string{
			"kustomize", "build", "--enable-helm", "--helm-kube-version", "1.34.0", "--load-restrictor", "LoadRestrictionsNone", target,
		})
	}
	return w
}
