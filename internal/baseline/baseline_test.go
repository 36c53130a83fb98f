package baseline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/baseline"
	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/git"
	"gitops-build/internal/render"
	"gitops-build/internal/sealing"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/verify"
	"gitops-build/internal/workspace"
)

const repository = `
-- gitops-build.yaml --
version: 1
targets: [{path: a}, {path: b}, {path: plain}]
-- shared/kustomization.yaml --
resources: [settings.yaml]
-- shared/settings.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
-- a/kustomization.yaml --
{resources: [../shared], namespace: a}
-- b/kustomization.yaml --
{resources: [../shared], namespace: b}
-- plain/all.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: shop}}
`

var head = baseline.Base{Ref: "HEAD"}

// changed commits an archive, writes some files over it, and returns the work tree. A file without text is deleted.
func changed(
	t *testing.T, archive string, files map[string]string, args ...string,
) (context.Context, baseline.WorkTree) {
	t.Helper()
	dir := fixture.WriteArchive(t, archive)
	fixture.Commit(t, dir)
	for name, text := range files {
		fixture.Remove(t, dir, name)
		if text != "" {
			fixture.WriteIn(t, dir, map[string]string{name: text})
		}
	}
	ctx := fixture.Context(t, dir)
	request := config.Request{Dir: dir, Args: args, Lenient: true, Checkouts: git.NewCheckouts(ctx)}
	project, err := config.Resolve(request)
	if err != nil {
		t.Fatal(err)
	}
	renderer := render.Renderer{
		Files: new(workspace.Workspace), Charts: chart.NewSource(chart.Options{}), Keys: new(secret.Keys),
	}
	return ctx, baseline.WorkTree{Request: request, Project: project, Renderer: renderer, Top: dir, Jobs: 1}
}

func TestSelectKeepsTheTargetsThatAChangeTouches(t *testing.T) {
	const edited = "{apiVersion: v1, kind: ConfigMap, metadata: {name: edited}}"
	for name, test := range map[string]struct{ file, text, want string }{
		"a file that nothing reads":   {"README.md", "text", ""},
		"a file that is not listed":   {"shared/unlisted.yaml", edited, ""},
		"a shared file":               {"shared/settings.yaml", edited, "a b"},
		"a file that is deleted":      {"shared/settings.yaml", "", "a b"},
		"one overlay":                 {"b/kustomization.yaml", "resources: [../shared]", "b"},
		"a new file among manifests":  {"plain/deep/new.yaml", edited, "plain"},
		"the lock":                    {"gitops-build.lock", "version: 1", "a b plain"},
		"only the form of the config": {config.FileName, "{version: 1, targets: [{path: a}, {path: b}]}", ""},
		"the settings of one target": {
			config.FileName, "{version: 1, targets: [{path: a, raw: true}, {path: b}]}", "a",
		},
		"a target that the config gains": {
			config.FileName, "{version: 1, targets: [{path: a}, {path: shared}]}", "shared",
		},
	} {
		ctx, w := changed(t, repository, map[string]string{test.file: test.text})
		selection, err := w.Select(ctx, head)
		var kept []string
		for _, target := range slices.DeleteFunc(w.Project.Targets, selection.Skips) {
			kept = append(kept, target.Name)
		}
		if got := strings.Join(kept, " "); got != test.want || err != nil {
			t.Errorf("%s: it keeps %q, want %q: %v", name, got, test.want, err)
		}
	}
}

func TestSelectSkipsNothingInDoubt(t *testing.T) {
	valid := map[string]string{config.FileName: "{version: 1, targets: [{path: a}, {path: b}]}"}
	for name, archive := range map[string]string{
		"the base has no config":     strings.Replace(repository, config.FileName, "other.txt", 1),
		"the base has a broken one":  strings.Replace(repository, "targets:", "tragets:", 1),
		"a target cannot be planned": strings.ReplaceAll(repository, "../shared", "../missing"),
	} {
		ctx, w := changed(t, archive, valid)
		if selection, err := w.Select(ctx, head); err != nil || selection.SkipsAny() {
			t.Errorf("%s: it skips a target, or fails: %v", name, err)
		}
	}
}

func TestABaseMustExist(t *testing.T) {
	ctx, w := changed(t, repository, nil)
	_, err := w.Select(ctx, baseline.Base{Ref: "no-such-branch"})
	fixture.WantError(t, err, "no-such-branch")
	w.Top = ""
	_, err = w.Pair(ctx, head)
	fixture.WantError(t, err, "needs a Git repository")
}

func pairing(ctx context.Context, t *testing.T, w baseline.WorkTree, base baseline.Base) baseline.Pairing {
	t.Helper()
	p, err := w.Pair(ctx, base)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Remove)
	return p
}

// compare renders both sides of a Pair, and returns their changes.
func compare(ctx context.Context, t *testing.T, w baseline.WorkTree, pair baseline.Pair) []verify.Change {
	t.Helper()
	expand := func(plan *render.Plan, err error) *cluster.Index {
		if err != nil {
			t.Fatal(err)
		}
		state, err := plan.Expand(ctx, nil)
		if err != nil {
			t.Fatal(err)
		}
		return cluster.NewIndex(state)
	}
	before := cluster.NewIndex(render.Empty(pair.Before))
	if side, exists := pair.Base(w.Renderer); exists {
		before = expand(side.Renderer.Plan(ctx, side.Target))
	}
	after := expand(pair.PlanWorkTree(ctx, w.Renderer))
	comparison, err := pair.Compare(sealing.Keyring{}, before, after, nil)
	if err != nil {
		t.Fatal(err)
	}
	return comparison.Changes
}

func TestEachSideOfAPairRendersFromItsOwnFiles(t *testing.T) {
	ctx, w := changed(t, repository, map[string]string{
		config.FileName:        "{version: 1, targets: [{path: a}, {path: shared}, {path: plain}]}",
		"shared/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}",
		"plain":                "",
	})
	var got []string
	for _, pair := range pairing(ctx, t, w, head).Pairs {
		for _, change := range compare(ctx, t, w, pair) {
			got = append(got, fmt.Sprintf("%s: %s %s", pair.After.Name, change.Type, change.ID))
		}
	}
	want := []string{
		"a: changed ConfigMap/a/settings", "shared: added ConfigMap/settings",
		"plain: removed ConfigMap/shop/plain", "b: removed ConfigMap/b/settings",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithoutARefEveryTargetIsNew(t *testing.T) {
	ctx, w := changed(t, repository, nil, "plain")
	changes := compare(ctx, t, w, pairing(ctx, t, w, baseline.Base{}).Pairs[0])
	if len(changes) != 1 || changes[0].Type != verify.Added {
		t.Errorf("got %+v", changes)
	}
}

func TestAddingTheConfigFileChangesNoObject(t *testing.T) {
	ctx, w := changed(t, strings.Replace(repository, config.FileName, "other.txt", 1),
		map[string]string{config.FileName: "{version: 1, targets: [{name: shop, path: a}]}"})
	pair := pairing(ctx, t, w, head).Pairs[0]
	if changes := compare(ctx, t, w, pair); len(changes) > 0 || !pair.MayBeNew() {
		t.Errorf("got %+v", changes)
	}
}

func TestATargetThatNeitherSideHasIsAnError(t *testing.T) {
	ctx, w := changed(t, repository, nil, "./typo")
	fixture.WantError(t, pairing(ctx, t, w, head).Pairs[0].Err, "exists neither here nor at the base")
}

func TestRemoveDeletesTheBase(t *testing.T) {
	ctx, w := changed(t, repository, nil, "a")
	p := pairing(ctx, t, w, head)
	base := p.Pairs[0].Before.Root
	if disk.IsMissing(base) || base == w.Top {
		t.Fatalf("the base is in %s", base)
	}
	p.Remove()
	if !disk.IsMissing(base) {
		t.Errorf("%s is still there", base)
	}
}
