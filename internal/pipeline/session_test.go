package pipeline_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"gitops-build/internal/baseline"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/pipeline"
	"gitops-build/internal/report"
	"gitops-build/internal/testkit/fixture"
)

const twoApps = `
-- gitops-build.yaml --
version: 1
defaults: {manifests: "rendered/{name}", to: "oci-layout://layouts/{name}"}
targets: [{path: apps/*}]
-- apps/a/all.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}
-- apps/b/all.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: shop}}
`

func open(t *testing.T, dir string, options pipeline.Options) (context.Context, *pipeline.Session) {
	t.Helper()
	ctx := fixture.Context(t, dir)
	request := config.Request{Dir: dir, Flags: config.Bind(pflag.NewFlagSet("", pflag.ContinueOnError))}
	session, err := pipeline.Open(ctx, request, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return ctx, session
}

// summaryOf returns a line for each target of a run.
func summaryOf(run report.Run) []string {
	var lines []string
	for _, target := range run.Targets {
		line := target.Name + ":"
		if target.Skipped {
			line += " skipped"
		}
		if target.Err != nil {
			line += " failed"
		}
		for _, change := range target.Changes {
			line += fmt.Sprintf(" %s %s", change.Type, change.ID.Name)
		}
		lines = append(lines, line)
	}
	return lines
}

func wantSummary(t *testing.T, run report.Run, want ...string) {
	t.Helper()
	if got := summaryOf(run); run.Err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and the error %v, want %q", got, run.Err, want)
	}
}

// stores holds each command that stores objects, by the directory that it writes.
var stores = map[string]func(context.Context, *pipeline.Session) report.Run{
	"built": func(ctx context.Context, s *pipeline.Session) report.Run {
		return s.Build(ctx, pipeline.Destination{Path: "built/"})
	},
	"rendered": func(ctx context.Context, s *pipeline.Session) report.Run { return s.Update(ctx) },
	"layouts": func(ctx context.Context, s *pipeline.Session) report.Run {
		return s.Push(ctx, pipeline.PushOptions{})
	},
}

func TestNothingIsStoredUnlessAllTargetsAreFit(t *testing.T) {
	for name, test := range map[string]struct {
		other    string
		isStored bool
	}{
		"both are fit":       {"{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: shop}}", true},
		"one fails":          {"{broken", false},
		"one has no objects": {"# nothing", false},
	} {
		for output, store := range stores {
			dir := fixture.WriteArchive(t, twoApps)
			fixture.WriteIn(t, dir, map[string]string{"apps/b/all.yaml": test.other})
			run := store(open(t, dir, pipeline.Options{}))
			isStored := !disk.IsMissing(filepath.Join(dir, output, "a"))
			if isStored != test.isStored || isStored == (run.Failed() || run.Blocked()) {
				t.Errorf("%s: %s is written: %v, after %q", name, output, isStored, summaryOf(run))
			}
		}
	}
}

func TestPlaceholdersAreNeverStored(t *testing.T) {
	for _, store := range stores {
		run := store(open(t, fixture.WriteArchive(t, twoApps), pipeline.Options{NoDecrypt: true}))
		fixture.WantError(t, run.Err, "refuses --no-decrypt")
	}
}

func TestASessionGivesEachCommandAFreshRun(t *testing.T) {
	ctx, session := open(t, fixture.WriteArchive(t, twoApps), pipeline.Options{})
	wantSummary(t, session.Verify(ctx), "a: failed", "b: failed")
	wantSummary(t, session.Update(ctx), "a: added a", "b: added b")
	wantSummary(t, session.Verify(ctx), "a:", "b:")
}

func TestDiffHasARowForEachTargetOfEitherSide(t *testing.T) {
	dir := fixture.WriteArchive(t, twoApps+`-- apps/gone/all.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: gone, namespace: shop}}
-- gitops-build.yaml --
{version: 1, targets: [{path: apps/*}]}
`)
	fixture.Commit(t, dir)
	fixture.Remove(t, dir, "apps/gone")
	fixture.WriteIn(t, dir, map[string]string{
		"apps/b/all.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: shop}, data: {a: b}}",
		"apps/new/all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: shop}}",
	})
	ctx, session := open(t, dir, pipeline.Options{})
	wantSummary(t, session.Diff(ctx, baseline.Base{Ref: "HEAD"}),
		"a: skipped", "b: changed b", "new: added new", "gone: removed gone")
}

func TestDiffShowsTheWorkTreesFindingsBesideABrokenBase(t *testing.T) {
	dir := fixture.WriteFiles(t, map[string]string{"all.yaml": "{broken"})
	fixture.Commit(t, dir)
	fixture.WriteIn(t, dir, map[string]string{"all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"})
	ctx, session := open(t, dir, pipeline.Options{})
	target := session.Diff(ctx, baseline.Base{Ref: "HEAD"}).Targets[0]
	isReported := len(target.Findings) == 2 && target.Findings[1].Code == "base-failed"
	if target.Err != nil || !isReported || target.Findings[0].Code != "namespace-missing" {
		t.Errorf("got the findings %+v", target.Findings)
	}
}

func TestDiffWithAnArtifactComparesWithWhatWasPushed(t *testing.T) {
	dir := fixture.WriteArchive(t, twoApps)
	wantSummary(t, stores["layouts"](open(t, dir, pipeline.Options{})), "a: added a", "b: added b")
	fixture.WriteIn(t, dir, map[string]string{
		"apps/b/more.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: more, namespace: shop}}",
	})
	ctx, session := open(t, dir, pipeline.Options{})
	wantSummary(t, session.Diff(ctx, baseline.Base{Ref: "oci-layout://layouts/{name}"}), "a:", "b: added more")
	fixture.WantError(t, session.Diff(ctx, baseline.Base{Ref: "oci-layout://layouts/a"}).Err, "several targets")
}

func TestTheCRDsOfOneTargetServeAnother(t *testing.T) {
	dir := fixture.WriteArchive(t, `
-- gitops-build.yaml --
{version: 1, targets: [{path: app}, {path: crds}]}
-- app/widget.yaml --
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, namespace: shop}, size: large}
-- crds/widget.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}
`)
	ctx, session := open(t, dir, pipeline.Options{})
	findings := session.Verify(ctx).Targets[0].Findings
	if len(findings) == 0 || findings[0].Code != "invalid-object" || !strings.Contains(findings[0].Message, "size") {
		t.Errorf("got %+v", findings)
	}
}

func TestAReportNamesTheChangedManifestsThatNoTargetReads(t *testing.T) {
	dir := fixture.WriteArchive(t, twoApps+"-- rendered/a/old.yaml --\n")
	fixture.Commit(t, dir)
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: shop}}"
	fixture.WriteIn(t, dir, map[string]string{
		"apps/a/new.yaml": object, "forgotten/new.yaml": object, "rendered/a/new.yaml": object, "notes.yaml": "a: b",
	})
	_, session := open(t, dir, pipeline.Options{ChangedSince: baseline.Base{Ref: "HEAD"}})
	run := session.List()
	wantSummary(t, run, "a:")
	if !slices.Equal(run.Unread, []string{"forgotten/new.yaml"}) {
		t.Errorf("the unread files are %v", run.Unread)
	}
}

func TestLineEndingsThatGitConvertsAreNoChangeToACluster(t *testing.T) {
	dir := fixture.WriteArchive(t, `
-- .gitattributes --
* text=auto
-- gitops-build.yaml --
{version: 1, targets: [{path: cluster, recursive: true}]}
-- cluster/kustomization.yaml --
configMapGenerator: [{name: app, namespace: shop, files: [app.conf], options: {disableNameSuffixHash: true}}]
`)
	fixture.WriteIn(t, dir, map[string]string{"cluster/app.conf": "color = blue\r\n"})
	fixture.Commit(t, dir)
	ctx, session := open(t, dir, pipeline.Options{})
	wantSummary(t, session.Diff(ctx, baseline.Base{Ref: "HEAD"}), "cluster:")

	fixture.WriteIn(t, dir, map[string]string{"cluster/app.conf": "color = red\r\n"})
	ctx, session = open(t, dir, pipeline.Options{})
	wantSummary(t, session.Diff(ctx, baseline.Base{Ref: "HEAD"}), "cluster: changed app")
}
