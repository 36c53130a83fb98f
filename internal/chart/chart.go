// Package chart finds, downloads, pins and keeps Helm charts.
package chart

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

func init() {
	loader.MaxDecompressedChartSize = manifest.MaxSize
	loader.MaxDecompressedFileSize = manifest.MaxSize
}

// Chart is a loaded chart. It is shared, and never changes.
type Chart struct {
	// Digest is the archive's, or for a folder one over its files.
	Digest string
	// Folder is the chart's folder as messages give it, or "" for an archive.
	Folder string
	// Pin is where the chart was downloaded from, or nil if it is local.
	Pin *Pin

	loaded *helmchart.Chart
	// fetched holds the dependencies that the chart declares and does not contain.
	fetched []*Chart
}

// Name returns the name in Chart.yaml.
func (c *Chart) Name() string { return c.loaded.Metadata.Name }

// Version returns the version in Chart.yaml.
func (c *Chart) Version() string { return c.loaded.Metadata.Version }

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

// Pins returns every download that the chart rests on.
func (c *Chart) Pins() []Pin {
	var pins []Pin
	if c.Pin != nil {
		pins = append(pins, *c.Pin)
	}
	for _, dependency := range c.fetched {
		pins = append(pins, dependency.Pins()...)
	}
	return pins
}

// Sources returns the templates, defaults and CRDs of the chart and its
// dependencies. Other files may only happen to lie in its folder.
func (c *Chart) Sources() [][]byte {
	var sources [][]byte
	Each(c.Helm(), func(part *helmchart.Chart) {
		for _, file := range part.Raw {
			if top, _, _ := strings.Cut(file.Name, "/"); slices.Contains([]string{"Chart.yaml", "values.yaml", "values.schema.json", "templates", "crds"}, top) {
				sources = append(sources, file.Data)
			}
		}
	})
	return sources
}

// Helm returns a copy for one render, since Helm edits the chart that it is
// given. The bytes of files are shared.
func (c *Chart) Helm() *helmchart.Chart {
	clone := cloneChart(c.loaded)
	for _, dependency := range c.fetched {
		clone.AddDependency(dependency.Helm())
	}
	return clone
}

// Each visits a chart and its subcharts.
func Each(c *helmchart.Chart, visit func(*helmchart.Chart)) {
	visit(c)
	for _, subchart := range c.Dependencies() {
		Each(subchart, visit)
	}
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
	clone := &helmchart.Chart{
		Raw: c.Raw, Metadata: &metadata, Lock: c.Lock, Schema: c.Schema,
		Templates: slices.Clone(c.Templates), Files: slices.Clone(c.Files),
	}
	if c.Values != nil {
		clone.Values = manifest.Clone(c.Values)
	}
	// Helm loads subcharts in the random order of a map.
	for _, subchart := range slices.SortedFunc(slices.Values(c.Dependencies()), func(a, b *helmchart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	}) {
		clone.AddDependency(cloneChart(subchart))
	}
	return clone
}

func fromArchive(name string, archive []byte) (*Chart, error) {
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, fault.Errorf("%s is not a chart archive that can be unpacked: %w", name, err).
			WithFix("package the chart again with helm package; it may unpack to 256 MiB at most")
	}
	c, err := fromFiles(name, files)
	if err != nil {
		return nil, err
	}
	c.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	return c, nil
}

func fromFiles(name string, files []*loader.BufferedFile) (*Chart, error) {
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%s\x00%d\x00", file.Name, len(file.Data))
		hash.Write(file.Data)
	}
	loaded, err := loader.LoadFiles(slices.Clone(files))
	if err != nil {
		return nil, explainLoad(name, files, err)
	}
	return &Chart{Digest: fmt.Sprintf("sha256:%x", hash.Sum(nil)), loaded: loaded}, nil
}

// explainLoad prefers our own account of broken YAML, which has the file and line.
func explainLoad(name string, files []*loader.BufferedFile, err error) error {
	for _, file := range files {
		if file.Name == "values.yaml" || file.Name == "Chart.yaml" {
			if _, err := (manifest.Document{File: name + "/" + file.Name, Line: 1, Text: file.Data}).Decode(); err != nil {
				return err
			}
		}
	}
	return fault.Errorf("%s is not a valid chart: %w", name, err).WithFix("correct the chart; helm lint shows the same fault")
}
