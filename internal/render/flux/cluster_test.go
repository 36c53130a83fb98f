package flux_test

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/fetch"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

// This file holds what sets up the clusters of the tests. Flux is bootstrapped on their directory cluster.

const bootstrapSource = "{kind: GitRepository, name: flux-system, namespace: flux-system}"

// kustomization returns a YAML document. Its source is the bootstrap one, unless spec has another.
func kustomization(name, spec string) string {
	if !strings.Contains(spec, "sourceRef") {
		spec += ", sourceRef: " + bootstrapSource
	}
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "spec: {"+spec+"}")
}

func source(kind, name, spec string) string {
	return object("source.toolkit.fluxcd.io/v1", kind, name, "spec: {"+spec+"}")
}

func configMap(name, data string) string { return object("v1", "ConfigMap", name, "data: {"+data+"}") }

func object(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: flux-system}, %s}\n",
		apiVersion, kind, name, rest)
}

// fleet is a repository, and the controllers that read it.
type fleet struct {
	*flux.Reconciler
	builds atomic.Int64
}

func newFleet(t *testing.T, files map[string]string) *fleet {
	root := fixture.WriteFiles(t, files)
	f := &fleet{}
	f.Reconciler = &flux.Reconciler{
		Files: new(workspace.Workspace).Reader(workspace.Scope{Root: root}), Build: f.build,
		Helm: helm.Renderer{
			Charts: chart.NewSource(chart.Options{Offline: true}), Vault: new(secret.Keys).Vault(secret.Decrypt),
			Cluster: func() (helm.Cluster, error) { return nil, nil },
			Outputs: new(memo.Map[helm.OutputKey, *helm.Output]),
		},
		Namespace: "flux-system", WorkTree: root, Fetcher: &fetch.Fetcher{},
		Remotes: func() []string { return []string{"git@example.com:acme/fleet.git"} },
	}
	return f
}

func (f *fleet) build(ctx context.Context, request flux.BuildRequest) (*flux.Build, error) {
	f.builds.Add(1)
	k, err := request.Load(ctx)
	if err != nil {
		return nil, err
	}
	options := kustomize.Options{AsKustomize: true, ForFlux: true, Secrets: ksops.New(f.Helm.Vault, k)}
	result, err := kustomize.Build(ctx, k, options)
	if err != nil {
		return nil, err
	}
	return &flux.Build{Drafts: result.Drafts, Findings: result.Findings, MatchedPatches: result.MatchedPatches}, nil
}

func (f *fleet) follow(t *testing.T) (flux.Plan, error) {
	f.InspectsReleases = true
	plan, err := f.Follow(t.Context(), filepath.Join(f.WorkTree, "cluster"))
	return plan, cmp.Or(err, firstFailure(plan.AsIs()))
}

// state follows the Kustomizations, and expands the HelmReleases.
func (f *fleet) state(t *testing.T) *cluster.Index {
	t.Helper()
	plan, err := f.follow(t)
	if err != nil {
		t.Fatal(err)
	}
	expansion := expand(t, plan)
	if err := firstFailure(expansion); err != nil {
		t.Fatal(err)
	}
	printed := flux.Printed{
		Objects: expansion.Objects.Set(), Replaced: manifest.Finish(expansion.Replaced),
		Built: manifest.Finish(expansion.Built()),
	}
	d := expansion.Describe(printed)
	return cluster.NewIndex(&cluster.State{
		Units: d.Units, Gaps: d.Gaps, Bootstrap: d.Bootstrap, Objects: printed.Objects, Findings: expansion.Findings,
	})
}

func expand(t *testing.T, plan flux.Plan) flux.Expansion {
	t.Helper()
	expansion, err := plan.Expand(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return expansion
}

func firstFailure(expansion flux.Expansion) error {
	if failures := expansion.Failures(); len(failures) > 0 {
		return failures[0].Err
	}
	return nil
}

func stateOf(t *testing.T, files map[string]string) *cluster.Index {
	t.Helper()
	return newFleet(t, files).state(t)
}

func unitNamed(t *testing.T, x *cluster.Index, name string) *cluster.Unit {
	t.Helper()
	for _, unit := range x.Units {
		if unit.ID.Name == name {
			return unit
		}
	}
	t.Fatalf("there is no unit %s", name)
	return nil
}

// dataOf returns a key of the ConfigMap that has a name.
func dataOf(t *testing.T, x *cluster.Index, name, key string) string {
	t.Helper()
	found := x.Named("ConfigMap", name)
	if len(found) != 1 {
		t.Fatalf("want one ConfigMap %s among %s", name, fixture.Names(x.Objects))
	}
	return manifest.GetString(found[0].Fields(), "data", key)
}
