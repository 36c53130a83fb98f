// Package helm renders a chart in process, as `helm template` does.
package helm

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/version"
)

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

	IncludeCRDs, NoHooks, SkipTests, SkipSchema bool
}

// Output is what a release renders to. It is shared, and never changes.
type Output struct {
	Documents []Document
	// SecondRender is a second render at another time, or nil if that gives the same.
	SecondRender []Document
	// OmittedCRDs holds the objects in crds folders that were not included,
	// without their schemas.
	OmittedCRDs []manifest.Draft
	// UsesLookup is true if a template asked the cluster for something.
	UsesLookup bool
	// Unrepeatable is true if another render may differ, although SecondRender does not show it.
	Unrepeatable bool
	// UnknownHooks holds the hooks that Helm drops because it does not know their events.
	UnknownHooks []manifest.Draft
	// Hints names the values that would fix what differs between the renders.
	Hints []Hint
}

// DefaultKubeVersion is the Kubernetes release of the client library that is
// linked, as in Helm's own binary.
var DefaultKubeVersion = sync.OnceValue(func() string {
	if minor := strings.Split(version.Module("k8s.io/client-go"), "."); len(minor) > 1 {
		return "1." + minor[1] + ".0"
	}
	return strings.TrimPrefix(chartutil.DefaultCapabilities.KubeVersion.Version, "v")
})

// Version returns the version of Helm that is linked.
var Version = sync.OnceValue(func() string {
	return cmp.Or(version.Module("helm.sh/helm/v3"), chartutil.DefaultCapabilities.HelmVersion.Version)
})

// Render renders the release, and once more if it may not be stable.
func Render(r Release) (*Output, error) {
	job, err := r.prepare()
	if err != nil {
		return nil, err
	}
	var seen calls
	watched, unwatched := job.withProbes()
	first, err := job.execute(watched, job.values, &seen)
	if err != nil {
		return nil, err
	}
	output, second := &Output{UsesLookup: seen.lookup}, first
	if seen.volatile || unwatched {
		if second, output.Unrepeatable, err = job.second(first); err != nil {
			return nil, err
		}
	}
	if output.Documents, err = job.documents(first, nil); err != nil {
		return nil, err
	}
	if !maps.Equal(first, second) {
		if output.SecondRender, err = job.documents(second, output.Documents); err != nil {
			return nil, err
		}
		output.Hints = job.hints(output.Documents, first, second)
	}
	output.UnknownHooks = job.unknownHooks
	if !r.IncludeCRDs {
		output.OmittedCRDs = job.crdHeads()
	}
	chart.Each(job.chart, func(c *helmchart.Chart) {
		output.Unrepeatable = output.Unrepeatable || remoteReference.Match(c.Schema)
	})
	return output, nil
}

// remoteReference finds a values schema that rests on something outside the chart.
var remoteReference = regexp.MustCompile(`"\$ref"\s*:\s*"(https?|file):`)

// job is a release that is ready for the template engine.
type job struct {
	Release
	chart *helmchart.Chart
	// values is the templates' top-level object.
	values       chartutil.Values
	unknownHooks []manifest.Draft
}

func (r Release) prepare() (*job, error) {
	c := r.Chart.Helm()
	if c.Metadata.Type == "library" {
		return nil, fault.Errorf("it is a library chart, which renders nothing").WithFix("name a chart that uses it")
	}
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fault.Errorf("%q cannot name a release", r.Name).WithFix("use at most 53 lower-case letters, digits, dots and dashes")
	}
	for _, declared := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(has *helmchart.Chart) bool { return has.Name() == declared.Name }) {
			return nil, fault.Errorf("its archive lacks the dependency %q", declared.Name).WithFix("run helm dependency build before helm package")
		}
	}
	if r.Defaults != nil {
		c.Values = manifest.Clone(r.Defaults)
	}
	c.Metadata.Version = cmp.Or(r.Version, c.Metadata.Version)
	capabilities, err := r.capabilities(c)
	if err != nil {
		return nil, err
	}
	values := manifest.Clone(r.Values)
	if err := chartutil.ProcessDependenciesWithMerge(c, values); err != nil {
		return nil, fault.Errorf("%w", err).WithFix("correct the dependencies in Chart.yaml, or their values")
	}
	options := chartutil.ReleaseOptions{Name: r.Name, Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
	top, err := chartutil.ToRenderValuesWithSchemaValidation(c, values, options, capabilities, r.SkipSchema)
	if err != nil {
		return nil, explainValues(err)
	}
	return &job{Release: r, chart: c, values: top}, nil
}

func (r Release) capabilities(c *helmchart.Chart) (*chartutil.Capabilities, error) {
	asked := cmp.Or(r.KubeVersion, DefaultKubeVersion())
	kube, err := chartutil.ParseKubeVersion(asked)
	if err != nil {
		return nil, fault.Errorf("%q is not a Kubernetes version", asked).WithFix("write it as 1.34.0")
	}
	if wanted := c.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, kube.String()) {
		return nil, fault.Errorf("it needs Kubernetes %s, not %s", wanted, kube.String()).WithFix("give your cluster's version with --kube-version")
	}
	capabilities := &chartutil.Capabilities{
		KubeVersion: *kube,
		APIVersions: slices.Concat(chartutil.DefaultCapabilities.APIVersions, r.APIVersions),
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	capabilities.HelmVersion.Version = Version()
	return capabilities, nil
}

// origin names a template as the user knows it: by its path if the chart is a
// local folder.
func (j *job) origin(template string) string {
	if _, inChart, ok := strings.Cut(template, "/"); ok && j.Chart.Folder != "" {
		return strings.TrimPrefix(fmt.Sprintf("%s/%s", j.Chart.Folder, inChart), "./")
	}
	return template
}
