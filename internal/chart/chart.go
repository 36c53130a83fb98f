// Package chart finds, downloads, pins and keeps Helm charts.
package chart

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
)

// Chart is a loaded chart. It is shared, and never changes.
type Chart struct {
	// Digest is the archive's, or for a directory one over its files.
	Digest string
	// Folder is the chart's directory as messages give it, or "" for an archive.
	Folder string
	// Pin is where the chart was downloaded from, or nil if it is local.
	Pin *lock.Chart

	// loaded has no dependencies. They are in the lists below.
	loaded *helmchart.Chart
	// entry is the chart's directory or archive in its parent's charts directory, or "".
	entry string
	// contained holds the subcharts in the charts directory, and fetched the dependencies that it lacks.
	contained, fetched []*Chart
	// stale holds the contained subcharts of a wrong version, and fresh what was fetched in their place.
	stale, fresh []*Chart
	// absent holds the files that the checkout lacks, and that only .Files could reach.
	absent []absentFile
	// findings are about the chart's own files.
	findings finding.List
	// ownContent is Content without the subcharts, and compressedSize gives CompressedSize.
	ownContent     func() []byte
	compressedSize func() int
}

// Name returns the name in Chart.yaml.
func (c *Chart) Name() string { return c.loaded.Metadata.Name }

// Version returns the version in Chart.yaml.
func (c *Chart) Version() string { return c.loaded.Metadata.Version }

// KubeVersion returns the range of Kubernetes versions that the chart needs, or "".
func (c *Chart) KubeVersion() string { return c.loaded.Metadata.KubeVersion }

// CheckInstallable fails if Helm would refuse to install the chart.
func (c *Chart) CheckInstallable() error {
	if c.loaded.Metadata.Type == "library" {
		return fault.Errorf("it is a library chart, which renders nothing").WithFix("name a chart that uses it")
	}
	for _, declared := range c.loaded.Metadata.Dependencies {
		if len(named(c.subcharts(AsHelm), declared.Name)) == 0 {
			return fault.Errorf("its archive lacks the dependency %q", declared.Name).WithFix("run helm dependency build before helm package")
		}
	}
	return nil
}

// Defaults returns a copy of the chart's values.yaml.
func (c *Chart) Defaults() manifest.Map { return manifest.Clone(c.loaded.Values) }

// File returns a file of the chart by its slash-separated path.
func (c *Chart) File(name string) ([]byte, bool) {
	for _, file := range c.loaded.Raw {
		if file.Name == name {
			return file.Data, true
		}
	}
	return nil, false
}

// Pins returns every download that the chart depends on.
func (c *Chart) Pins() []lock.Chart {
	var pins []lock.Chart
	if c.Pin != nil {
		pins = append(pins, *c.Pin)
	}
	for _, dependency := range slices.Concat(c.fetched, c.fresh) {
		pins = append(pins, dependency.Pins()...)
	}
	return pins
}

// Sources returns the templates, defaults and CRDs of the chart and its
// dependencies. Other files may only happen to be in its directory.
func (c *Chart) Sources() [][]byte {
	var sources [][]byte
	for _, file := range c.loaded.Raw {
		if top, _, _ := strings.Cut(file.Name, "/"); slices.Contains([]string{"Chart.yaml", "values.yaml", "values.schema.json", "templates", "crds"}, top) {
			sources = append(sources, file.Data)
		}
	}
	for _, subchart := range slices.Concat(c.contained, c.fetched, c.fresh) {
		sources = append(sources, subchart.Sources()...)
	}
	return sources
}

// Templates returns the text of each template of the chart and its dependencies.
func (c *Chart) Templates() [][]byte {
	var texts [][]byte
	for _, file := range c.loaded.Templates {
		texts = append(texts, file.Data)
	}
	for _, subchart := range slices.Concat(c.contained, c.fetched, c.fresh) {
		texts = append(texts, subchart.Templates()...)
	}
	return texts
}

// DigestWithSubcharts also changes with a subchart that is outside the chart's directory.
func (c *Chart) DigestWithSubcharts() string {
	digest := c.Digest
	for _, subchart := range slices.Concat(c.contained, c.fetched, c.fresh) {
		digest += " " + subchart.DigestWithSubcharts()
	}
	return digest
}

// Content returns a digest of what the chart and its subcharts render from. It leaves out their documentation.
func (c *Chart) Content() []byte {
	digest := sha256.New()
	digest.Write(c.ownContent())
	for _, subchart := range c.subcharts(Corrected) {
		digest.Write(subchart.Content())
	}
	return digest.Sum(nil)
}

func (c *Chart) digestOwnContent() []byte {
	digest := sha256.New()
	fmt.Fprint(digest, c.loaded.Values, c.loaded.Metadata.AppVersion)
	for _, file := range slices.Concat(c.loaded.Templates, c.loaded.Files) {
		if !strings.HasSuffix(file.Name, ".md") && !strings.HasSuffix(file.Name, "NOTES.txt") {
			fmt.Fprintf(digest, "%s %d ", file.Name, len(file.Data))
			digest.Write(file.Data)
		}
	}
	return digest.Sum(nil)
}

// Mode says what to do where Helm would render the wrong subcharts.
type Mode bool

const (
	// Corrected replaces stale subcharts, and gives each alias a copy of its own.
	Corrected Mode = false
	// AsHelm takes the charts directory as Helm does.
	AsHelm Mode = true
)

func (c *Chart) subcharts(mode Mode) []*Chart {
	if mode == AsHelm {
		return slices.Concat(c.contained, c.fetched)
	}
	current := slices.DeleteFunc(slices.Clone(c.contained), func(subchart *Chart) bool { return slices.Contains(c.stale, subchart) })
	return slices.Concat(current, c.fetched, c.fresh)
}

// Helm returns a copy for one render, since Helm edits the chart that it is
// given. The bytes of files are shared.
func (c *Chart) Helm(mode Mode) *helmchart.Chart {
	clone := cloneChart(c.loaded)
	for _, subchart := range c.subcharts(mode) {
		users := slices.DeleteFunc(slices.Clone(clone.Metadata.Dependencies), func(declared *helmchart.Dependency) bool { return !subchart.fits(declared) })
		if mode == AsHelm || len(users) < 2 {
			clone.AddDependency(subchart.Helm(mode))
			continue
		}
		// Helm 3 lets the aliases of a chart share its dependencies, and only the first imports their values.
		for _, declared := range users {
			own := subchart.Helm(mode)
			own.Metadata.Name = cmp.Or(declared.Alias, declared.Name)
			declared.Name = own.Metadata.Name
			clone.AddDependency(own)
		}
	}
	return clone
}

// fits reports whether Helm ties the chart to an entry of dependencies. It ties none to an entry without a version.
func (c *Chart) fits(declared *helmchart.Dependency) bool {
	return c.Name() == declared.Name && chartutil.IsCompatibleRange(declared.Version, c.Version())
}

func cloneChart(c *helmchart.Chart) *helmchart.Chart {
	metadata := *c.Metadata
	metadata.Annotations = maps.Clone(metadata.Annotations)
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, declared := range metadata.Dependencies {
		dependency := *declared
		dependency.ImportValues = slices.Clone(dependency.ImportValues)
		metadata.Dependencies[i] = &dependency
	}
	clone := &helmchart.Chart{Raw: c.Raw, Metadata: &metadata, Lock: c.Lock, Schema: c.Schema, Templates: c.Templates, Files: c.Files}
	if c.Values != nil {
		clone.Values = manifest.Clone(c.Values)
	}
	return clone
}
