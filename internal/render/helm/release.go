// Package helm renders a chart in process, as Helm 3 or Helm 4 would install it.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helm3chart "helm.sh/helm/v3/pkg/chart"
	helm3util "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/secret"
	"gitops-build/internal/version"
)

// Major is a major version of Helm.
type Major int

// The versions whose rules a release can follow.
const (
	Helm3 Major = 3
	Helm4 Major = 4
)

// Linked returns the version of the library that is linked.
func (m Major) Linked() string {
	return cmp.Or(version.Module(fmt.Sprintf("helm.sh/helm/v%d", m)), fmt.Sprintf("v%d.0.0", m))
}

// Release is one use of a chart.
type Release struct {
	Chart *chart.Chart `json:"-"`
	Name  string
	// Namespace may be empty. Templates then see "default".
	Namespace string
	Values    manifest.Map
	// Defaults, if not nil, replaces the chart's values.yaml.
	Defaults manifest.Map
	// Version, if not empty, replaces the chart's own.
	Version string
	// KubeVersion defaults to DefaultKubeVersion.
	KubeVersion string
	APIVersions []string
	HelmVersion Major

	IncludeCRDs, NoHooks, SkipTests, SkipSchema bool
	// Raw gives what helm template prints.
	Raw bool
	// ByFlux is true if Flux installs the release, and so takes the charts directory as it is.
	ByFlux bool
}

func (r Release) namespace() string { return cmp.Or(r.Namespace, "default") }

func (r Release) chartVersion() string { return cmp.Or(r.Version, r.Chart.Version()) }

func (r Release) subcharts() chart.Mode {
	if r.Raw || r.ByFlux {
		return chart.AsHelm
	}
	return chart.Corrected
}

// Output is what a release renders to. It is shared, and never changes.
type Output struct {
	documents []Document
	// secondRender has other answers for the calls that are left to chance, or is nil if that gives the same.
	secondRender []Document
	// omittedCRDs holds the objects in crds directories that were not included, without their schemas.
	omittedCRDs     []manifest.Draft
	omittedCRDTexts map[manifest.ID][]byte
	// unknownHooks are dropped because Helm does not know their events, and shadowedHooks because an object has their name.
	unknownHooks, shadowedHooks []manifest.Draft
	hints                       []Hint
	generated, inherited        []generated.Value

	warnings, missingAPIs []string
	lookups               lookups
	schemas               outsideSchemas
	// isUnrepeatable is true if another render may differ, although secondRender does not show it.
	isUnrepeatable bool

	// located says where the volatile calls land, if the target has generated values.
	located []located
	// tokens is as in answers.
	tokens map[callID]string
	// vault is the one that gave a secret for this output, or nil.
	vault *secret.Vault
}

// job is a release that is ready for the template engine.
type job struct {
	Release
	// label names the release in the file of generated values.
	label     string
	charts    *chart.Source
	vault     *secret.Vault
	cluster   Cluster
	generated *Generated
	isTraced  bool

	chart         *chartv2.Chart
	helm3Metadata map[*chartv2.Metadata]*helm3chart.Metadata
	values        manifest.Map
	warnings      []string
	schemas       outsideSchemas
	kubeVersion   *common.KubeVersion
	apiVersions   versionSet
}

// render renders the release. It takes from earlier, which may be nil, where the volatile calls land.
func (j *job) render(ctx context.Context, earlier *Output) (*Output, error) {
	j.isTraced = j.mayUseSecrets()
	if j.isTraced {
		j.vault.NotePublic(j.Chart.Sources())
	}
	j.SkipSchema = j.SkipSchema || j.vault.Alters()
	err := j.prepare(ctx)
	if err != nil {
		return nil, err
	}
	output := &Output{warnings: j.warnings, schemas: j.schemas}
	if earlier != nil {
		output.located = earlier.located
	} else if j.generated != nil && (j.generated.Fill || len(j.generated.Values) > 0) {
		if output.located, err = j.locate(ctx); err != nil {
			return nil, err
		}
	}
	answers := newAnswers(j.vault, j.generated, j.label, output.located)
	if earlier != nil && j.vault.Alters() {
		answers.tokens = earlier.tokens
	}
	seen := newRecorder(func(c call) (generated.Answer, error) {
		answer, err := answers.first(c)
		if j.isTraced {
			j.traceAnswer(c, answer)
		}
		return answer, err
	})
	first, err := j.execute(ctx, seen)
	if err != nil {
		return nil, err
	}
	if output.documents, err = j.documents(first, output); err != nil {
		return nil, err
	}
	output.lookups = seen.lookups
	if err := j.checkPasswords(answers, output); err != nil {
		return nil, err
	}
	for _, document := range output.documents {
		if j.isTraced && !document.FromCRDs {
			j.vault.FollowYAML(string(document.Whole.Text))
		}
	}
	// Maps are listed from A to Z. Helm's order is random, so a target accepts ours by having a file of generated values.
	reverseMaps := seen.usedMapOrder() && j.generated == nil
	if mayDiffer := !answers.areAllKept() || reverseMaps || seen.printedAddress; mayDiffer && !j.vault.Alters() {
		if err := j.renderAgain(ctx, answers, reverseMaps, first, output); err != nil {
			return nil, err
		}
	}
	output.generated, output.inherited = answers.used, answers.inherited
	output.missingAPIs = seen.missingAPIs
	if len(answers.used) > 0 || seen.lookups.foundSecret {
		output.vault = j.vault
	}
	if !j.IncludeCRDs {
		output.omittedCRDs, output.omittedCRDTexts = j.crdHeads()
	}
	output.isUnrepeatable = output.isUnrepeatable || seen.printedAddress ||
		slices.ContainsFunc(seen.calls, callID.hasFewAnswers) || len(j.schemas.urls) > 0
	return output, nil
}

// renderAgain adds a second render to the output, if it differs from the first.
func (j *job) renderAgain(ctx context.Context, answers *answers, reverseMaps bool, first rendered, output *Output) error {
	r := newRecorder(answers.second(call.unlike))
	r.reverseMaps = reverseMaps
	second, err := j.execute(ctx, r)
	// A chart may refuse a date that is a year away. Plain chance must then show what differs.
	if err != nil && !errors.Is(err, ErrRunaway) {
		output.isUnrepeatable = true
		byChance := func(c call, _ generated.Answer) (generated.Answer, error) { return c.fresh() }
		second, err = j.execute(ctx, newRecorder(answers.second(byChance)))
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether it is stable, since a second render fails: %w", err)
	}
	if maps.Equal(first, second) {
		return nil
	}
	documents, err := j.documents(second, &Output{documents: output.documents})
	// What differs may be a hook that is dropped, as a test with a random name is.
	isSame := func(a, b Document) bool {
		return a.Whole.File == b.Whole.File && bytes.Equal(a.Whole.Text, b.Whole.Text)
	}
	if err != nil || slices.EqualFunc(documents, output.documents, isSame) {
		return err
	}
	output.secondRender = documents
	output.hints = j.hints(ctx, output.documents, first, second)
	return nil
}

func (j *job) prepare(ctx context.Context) error {
	if err := j.Chart.CheckInstallable(); err != nil {
		return err
	}
	if err := helm3util.ValidateReleaseName(j.Name); err != nil {
		return fault.Errorf("%q cannot name a release", j.Name).WithFix("use at most 53 lower-case letters, digits, dots and dashes")
	}
	if err := j.resolveCapabilities(j.Chart.KubeVersion()); err != nil {
		return err
	}
	if j.HelmVersion == Helm3 {
		return j.resolveAsHelm3(ctx)
	}
	return j.resolveAsHelm4(ctx)
}

// origin names a template as the user knows it: by its path if the chart is a
// local directory.
func (j *job) origin(template string) string {
	if _, inChart, ok := strings.Cut(template, "/"); ok && j.Chart.Folder != "" {
		return strings.TrimPrefix(fmt.Sprintf("%s/%s", j.Chart.Folder, inChart), "./")
	}
	return template
}
