package chart

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func init() {
	loader.MaxDecompressedChartSize = manifest.MaxSize
	loader.MaxDecompressedFileSize = manifest.MaxSize
}

// unpacking limits what one chart may unpack to, together with the archives that it holds.
type unpacking struct{ size, depth int }

// maxDepth is far more subcharts within subcharts than any real chart has.
const maxDepth = 30

func fromArchive(name string, archive []byte) (*Chart, error) {
	return new(unpacking).fromArchive(name, archive)
}

func (u *unpacking) fromArchive(name string, archive []byte) (*Chart, error) {
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, fault.Errorf("%s is not a chart archive that can be unpacked: %w", name, err).
			WithFix("package the chart again with helm package; it may unpack to 256 MiB at most")
	}
	for _, file := range files {
		u.size += len(file.Data)
	}
	if u.size > manifest.MaxSize {
		return nil, fault.Errorf("with %s the chart unpacks to more than the limit of 256 MiB", name).
			WithFix("remove what is not needed from its subcharts")
	}
	c, err := u.load(name, files)
	if err != nil {
		return nil, err
	}
	c.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(archive))
	return c, nil
}

func digestOf(files []*loader.BufferedFile) string {
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%s\x00%d\x00", file.Name, len(file.Data))
		hash.Write(file.Data)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// load gives Helm's loader one chart at a time. Given them all, it would take
// subcharts in the random order of a map, and forget where each one lay.
func (u *unpacking) load(name string, files []*loader.BufferedFile) (*Chart, error) {
	u.depth++
	defer func() { u.depth-- }()
	if u.depth > maxDepth {
		return nil, fault.Errorf("%.200s has subcharts more than %d levels deep", name, maxDepth).
			WithFix("check that the chart does not hold a copy of itself")
	}
	var own []*loader.BufferedFile
	entries := map[string][]*loader.BufferedFile{}
	for _, file := range files {
		inCharts, isInCharts := strings.CutPrefix(file.Name, "charts/")
		if !isInCharts || path.Ext(file.Name) == ".prov" {
			own = append(own, file)
		} else if entry, inEntry, _ := strings.Cut(inCharts, "/"); strings.IndexAny(entry, "_.") != 0 {
			entries[entry] = append(entries[entry], &loader.BufferedFile{Name: inEntry, Data: file.Data})
		}
	}
	c, err := loadOwnFiles(name, own)
	if err != nil {
		return nil, err
	}
	c.loaded.Raw = nil
	for _, file := range files {
		c.loaded.Raw = append(c.loaded.Raw, &helmchart.File{Name: file.Name, Data: file.Data})
	}
	for _, entry := range slices.Sorted(maps.Keys(entries)) {
		var subchart *Chart
		if where := path.Join(name, "charts", entry); path.Ext(entry) == ".tgz" {
			subchart, err = u.fromArchive(where, entries[entry][0].Data)
		} else {
			subchart, err = u.load(where, entries[entry])
		}
		if err != nil {
			return nil, err
		}
		subchart.entry = entry
		c.contained = append(c.contained, subchart)
	}
	c.dropDoubledSubcharts()
	return c, nil
}

// anchor finds YAML that may have aliases.
var anchor = regexp.MustCompile(`&[^\s&]`)

func loadOwnFiles(name string, files []*loader.BufferedFile) (*Chart, error) {
	// Helm's parser expands aliases without a limit on their size.
	if err := checkYAML(name, files, anchor.Match); err != nil {
		return nil, err
	}
	c := &Chart{}
	c.ownContent = sync.OnceValue(c.digestOwnContent)
	c.compressedSize = sync.OnceValue(c.compressRecord)
	var err error
	for _, warning := range HelmWarnings(func() { c.loaded, err = loader.LoadFiles(files) }) {
		c.findings.Add(finding.New(finding.HelmWarning, "Helm warns about %s: %s", name, warning).As(finding.Note))
	}
	if err == nil {
		return c, nil
	}
	// Our own account of broken YAML has the file and line.
	if err := checkYAML(name, files, func([]byte) bool { return true }); err != nil {
		return nil, err
	}
	return nil, fault.Errorf("%s is not a valid chart: %w", name, err).WithFix("correct the chart; helm lint shows the same fault")
}

var parsedByHelm = []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}

func checkYAML(name string, files []*loader.BufferedFile, isSuspect func([]byte) bool) error {
	for _, file := range files {
		if slices.Contains(parsedByHelm, file.Name) && isSuspect(file.Data) {
			if _, err := (manifest.Document{File: name + "/" + file.Name, Line: 1, Text: file.Data}).Decode(); err != nil {
				return err
			}
		}
	}
	return nil
}
