package kustomize

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

// chartEntry is an item of helmCharts, or a HelmChartInflationGenerator.
type chartEntry struct {
	types.HelmChart
	types.HelmGlobals
	in   *file
	line int
	// statesCRDs is true if includeCRDs is written out, even as false.
	statesCRDs bool
}

// charts returns the kustomization's helmCharts. Those without a namespace get the one given.
func (f *file) charts(namespace string) []chartEntry {
	entries := make([]chartEntry, len(f.HelmCharts))
	for i, c := range f.HelmCharts {
		c.Namespace = cmp.Or(c.Namespace, namespace)
		entries[i] = chartEntry{HelmChart: c, in: f, line: f.lineWith("chartName: " + c.Name)}
		if f.HelmGlobals != nil {
			entries[i].HelmGlobals = *f.HelmGlobals
		}
		if node := f.item("helmCharts", i); node != nil {
			entries[i].line, entries[i].statesCRDs = node.Line, child(node, "includeCRDs") != nil
		}
	}
	return entries
}

// offerCharts replaces helmCharts by files that hold their output.
func (r *run) offerCharts(f *frame) error {
	// Kustomize adds charts after generated ConfigMaps and Secrets. Only an unsorted output shows that.
	keepOrder := r.top.SortOptions != nil && r.top.SortOptions.Order == types.FIFOSortOrder && len(f.generators()) > 0
	var generators []string
	for _, entry := range f.charts(f.nearest) {
		content := r.chartContent(f, entry)
		if !keepOrder {
			f.Resources = append(f.Resources, r.virtual.add(&virtualFile{entry: chartOrigin + filepath.Base(f.name), name: entry.String(), content: content}))
			continue
		}
		generator, err := r.generatorOf(fmt.Sprint("gitops-build-chart-", len(generators)), content)
		if err != nil {
			return err
		}
		generators = append(generators, r.virtual.addData(filepath.Base(f.name), entry.String(), generator))
	}
	f.relayed, f.HelmCharts, f.HelmGlobals = generators, nil, nil
	return nil
}

func (r *run) chartContent(f *frame, entry chartEntry) func() ([]byte, error) {
	for _, reference := range entry.valuesFiles() {
		r.valuesFiles[env.Join(f.dir, reference)] = true
	}
	return func() ([]byte, error) {
		documents, err := entry.render(r.ctx, r.env)
		if err != nil {
			return nil, err
		}
		return r.presentRelease(documents, entry.Namespace, f.outermost)
	}
}

func (c chartEntry) String() string { return fmt.Sprintf("chart %q (%s)", c.Name, c.in.at(c.line)) }

func (c chartEntry) valuesFiles() []string {
	return slices.DeleteFunc(append([]string{c.ValuesFile}, c.AdditionalValuesFiles...), func(name string) bool { return name == "" })
}

func (c chartEntry) render(ctx context.Context, e *env.Env) ([]helm.Document, error) {
	use, err := c.use(ctx, e)
	var documents []helm.Document
	if err == nil {
		e.CheckVersion(use, c.Version)
		documents, err = e.Render(use)
	}
	if err != nil {
		return nil, fault.Errorf("%s: %w", c, err).At(c.in.name, c.line)
	}
	return documents, nil
}

func (c chartEntry) use(ctx context.Context, e *env.Env) (env.Use, error) {
	use := env.Use{File: c.in.name, Line: c.line, Release: helm.Release{
		Name: cmp.Or(c.ReleaseName, "release-name"), Namespace: c.Namespace, KubeVersion: c.KubeVersion, APIVersions: c.ApiVersions,
		IncludeCRDs: c.IncludeCRDs, NoHooks: c.SkipHooks, SkipTests: c.SkipTests,
	}}
	if !c.statesCRDs {
		use.CRDsSetting = "includeCRDs"
	}
	var err error
	if c.NameTemplate != "" {
		if c.ReleaseName != "" {
			return use, fault.Errorf("it has both releaseName and nameTemplate").WithFix("keep one of them")
		}
		e.Varies()
		if use.Name, err = helm.NameFromTemplate(c.NameTemplate); err != nil {
			return use, err
		}
	}
	local, err := c.localCopy()
	switch {
	case err != nil:
	case local != "":
		use.Chart, err = e.Charts.Local(ctx, c.in.reader, local)
	default:
		use.Chart, err = e.Charts.Remote(ctx, c.in.reader, c.ref())
	}
	if err == nil {
		use.Values, err = c.values(ctx, e, use.Chart)
	}
	return use, err
}

// folder returns where kustomize looks for the chart, and would pull it to.
func (c chartEntry) folder() string {
	home := env.Join(c.in.dir, cmp.Or(c.ChartHome, types.HelmDefaultHome))
	if c.Repo != "" && c.Version != "" {
		home = filepath.Join(home, c.Name+"-"+c.Version)
	}
	return filepath.Join(home, c.Name)
}

// localCopy returns the chart's folder if it lies where kustomize would pull it
// to, or "" if it must be downloaded.
func (c chartEntry) localCopy() (string, error) {
	if c.Name == "" {
		return "", fault.Errorf("it has no name").WithFix("give the chart's name")
	}
	dir := c.folder()
	kind, _, err := c.in.reader.Stat(dir)
	switch {
	case err == nil && kind == workspace.Dir:
		return dir, nil
	case c.Repo != "":
		// A chartHome outside the root, such as /tmp, is only kustomize's place to pull to.
		return "", nil
	case err != nil:
		return "", err
	}
	return "", fault.Errorf("there is no chart folder at %s, and no repo to get it from", c.in.reader.Name(dir)).
		WithFix("add repo, or correct name or helmGlobals.chartHome")
}

func (c chartEntry) ref() chart.Ref {
	ref := chart.Ref{Repository: c.Repo, Name: c.Name, Version: c.Version, Devel: c.Devel}
	if c.ConfigHome != "" {
		ref.ConfigHome = env.Join(c.in.dir, c.ConfigHome)
	}
	return ref
}

// values keeps kustomize's precedence, with Helm's way to read and merge.
func (c chartEntry) values(ctx context.Context, e *env.Env, loaded *chart.Chart) (manifest.Map, error) {
	mode := cmp.Or(c.ValuesMerge, "override")
	if !slices.Contains([]string{"override", "merge", "replace"}, mode) {
		return nil, fault.Errorf("valuesMerge cannot be %q", mode).WithFix("use override, merge or replace")
	}
	var values manifest.Map
	var err error
	switch {
	case mode == "replace" && len(c.ValuesInline) > 0:
	case c.ValuesFile == "":
		values = loaded.Defaults()
	default:
		if values, err = c.valuesFile(ctx, e, loaded, c.ValuesFile); err != nil {
			return nil, err
		}
	}
	if mode == "merge" {
		values = helm.Merge(c.ValuesInline, values)
	} else {
		values = mergeInline(values, c.ValuesInline)
	}
	for _, reference := range c.AdditionalValuesFiles {
		more, err := c.valuesFile(ctx, e, loaded, reference)
		if err != nil {
			return nil, err
		}
		values = helm.Merge(values, more)
	}
	return values, nil
}

// valuesFile also finds a file that is named inside the folder to which
// kustomize would have pulled the chart.
func (c chartEntry) valuesFile(ctx context.Context, e *env.Env, loaded *chart.Chart, reference string) (manifest.Map, error) {
	if loaded.Pin != nil {
		inChart, ok := strings.CutPrefix(env.Join(c.in.dir, reference), c.folder()+string(filepath.Separator))
		if data, found := loaded.File(filepath.ToSlash(inChart)); ok && found {
			return e.Values(reference, data)
		}
	}
	return e.ValuesFile(ctx, c.in.reader, c.in.dir, reference)
}

// mergeInline is helm.Merge with the $patch directives that kustomize allows in valuesInline.
func mergeInline(base, inline manifest.Map) manifest.Map {
	if inline["$patch"] == "replace" {
		base = nil
	}
	merged := helm.Merge(base, nil)
	for key, value := range inline {
		nested, isMap := value.(manifest.Map)
		switch {
		case key == "$patch":
		case isMap && nested["$patch"] == "delete":
			delete(merged, key)
		case isMap:
			merged[key] = mergeInline(manifest.GetMap(base, key), nested)
		default:
			merged[key] = value
		}
	}
	return merged
}
