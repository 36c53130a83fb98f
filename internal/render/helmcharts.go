package render

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/workspace"
)

// chartRenderer renders the helmCharts of one tree.
type chartRenderer struct {
	pass *pass
	done memo.Map[chartKey, helm.Rendered]
}

type chartKey struct {
	in       *kustomization.Kustomization
	settings string
}

// renderAhead renders the charts in parallel, so that the evaluator, which takes
// them one at a time, finds them done. Errors wait for it to meet them.
func (c *chartRenderer) renderAhead(ctx context.Context, tree *kustomization.Kustomization) (stop func()) {
	var work []func()
	for _, entry := range tree.Charts(c.pass.Raw) {
		work = append(work, func() {
			if rendered, err := c.render(ctx, entry); err == nil {
				helm.Trees(rendered.Documents)
			}
		})
	}
	return memo.Ahead(work)
}

// Render is called by the evaluator, on its one goroutine.
func (c *chartRenderer) Render(ctx context.Context, entry kustomization.Chart) (kustomize.Release, error) {
	rendered, err := c.render(ctx, entry)
	if err != nil {
		return kustomize.Release{}, fault.Errorf("%s: %w", entry, err).At(entry.At.File, entry.At.Line)
	}
	c.pass.addRelease(rendered)
	return kustomize.Release{Objects: helm.Trees(rendered.Documents), OmittedCRDs: rendered.OmittedCRDs, Findings: rendered.Findings}, nil
}

func (c *chartRenderer) render(ctx context.Context, entry kustomization.Chart) (helm.Rendered, error) {
	settings, err := json.Marshal([]any{entry.HelmChart, entry.HelmGlobals, entry.At, entry.StatesCRDs})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return helm.Rendered{}, err
	}
	return c.done.Do(chartKey{entry.In, string(settings)}, func() (helm.Rendered, error) {
		request, err := c.request(ctx, entry)
		if err != nil {
			return helm.Rendered{}, err
		}
		values := entryValues{Chart: entry, loaded: request.Chart, reader: c.pass.helm.ValuesReader()}
		if request.Values, err = values.merged(ctx); err != nil {
			return helm.Rendered{}, err
		}
		rendered, err := c.pass.helm.Render(ctx, request)
		rendered.Findings = slices.Concat(values.reader.Findings, rendered.Findings)
		rendered.IsUnstable = rendered.IsUnstable || entry.NameTemplate != ""
		return rendered, err
	})
}

func (c *chartRenderer) request(ctx context.Context, entry kustomization.Chart) (helm.Request, error) {
	request := helm.Request{File: entry.At.File, Line: entry.At.Line, AskedVersion: entry.Version, Release: helm.Release{
		Name: cmp.Or(entry.ReleaseName, "release-name"), Namespace: cmp.Or(entry.Namespace, c.pass.DefaultNamespace),
		KubeVersion: entry.KubeVersion, APIVersions: entry.ApiVersions,
		IncludeCRDs: entry.IncludeCRDs, NoHooks: entry.SkipHooks, SkipTests: entry.SkipTests,
	}}
	if !entry.StatesCRDs {
		request.CRDsSetting = "includeCRDs"
	}
	var err error
	if entry.NameTemplate != "" {
		if entry.ReleaseName != "" {
			return request, fault.Errorf("it has both releaseName and nameTemplate").WithFix("keep one of them")
		}
		if request.Name, err = helm.NameFromTemplate(entry.NameTemplate); err != nil {
			return request, err
		}
	}
	isLocal, err := entry.IsLocal()
	switch {
	case err != nil:
	case isLocal && entry.Repo != "":
		request.Chart, err = c.pass.helm.Charts.CopyOf(ctx, entry.Files(), entry.Dir(), refOf(entry))
	case isLocal:
		request.Chart, err = c.pass.helm.Charts.Local(ctx, entry.Files(), entry.Dir())
	default:
		request.Chart, err = c.pass.helm.Charts.Remote(ctx, entry.Files(), refOf(entry))
	}
	return request, err
}

func refOf(entry kustomization.Chart) chart.Ref {
	ref := chart.Ref{Repository: entry.Repo, Name: entry.Name, Version: entry.Version, Devel: entry.Devel}
	if entry.ConfigHome != "" {
		ref.ConfigHome = workspace.Join(entry.In.Dir, entry.ConfigHome)
	}
	return ref
}

// entryValues reads the values of an item of helmCharts.
type entryValues struct {
	kustomization.Chart
	loaded *chart.Chart
	reader *helm.ValuesReader
}

// merged keeps kustomize's precedence, with Helm's way to read and merge.
func (v entryValues) merged(ctx context.Context) (manifest.Map, error) {
	mode := cmp.Or(v.ValuesMerge, "override")
	if !slices.Contains([]string{"override", "merge", "replace"}, mode) {
		return nil, fault.Errorf("valuesMerge cannot be %q", mode).WithFix("use override, merge or replace")
	}
	var values manifest.Map
	var err error
	switch {
	case mode == "replace" && len(v.ValuesInline) > 0:
	case v.ValuesFile == "":
		values, err = v.reader.Defaults(v.loaded)
	default:
		values, err = v.file(ctx, v.ValuesFile)
	}
	if err != nil {
		return nil, err
	}
	if mode == "merge" {
		values = manifest.Merge(v.ValuesInline, values)
	} else {
		values = mergeInline(values, v.ValuesInline)
	}
	for _, reference := range v.AdditionalValuesFiles {
		more, err := v.file(ctx, reference)
		if err != nil {
			return nil, err
		}
		values = manifest.Merge(values, more)
	}
	return values, nil
}

// file also finds a file that is named inside the directory to which kustomize would have pulled the chart.
func (v entryValues) file(ctx context.Context, reference string) (manifest.Map, error) {
	if v.loaded.Pin != nil {
		inChart, ok := strings.CutPrefix(workspace.Join(v.In.Dir, reference), v.Dir()+string(filepath.Separator))
		if data, found := v.loaded.File(filepath.ToSlash(inChart)); ok && found {
			return v.reader.Parse(workspace.Content{Name: reference, Data: data})
		}
	}
	content, err := v.Files().Read(ctx, v.In.Dir, reference)
	if err != nil {
		return nil, err
	}
	return v.reader.Parse(content)
}

// mergeInline is helm.Merge with the $patch directives that kustomize allows in valuesInline.
func mergeInline(base, inline manifest.Map) manifest.Map {
	if inline["$patch"] == "replace" {
		base = nil
	}
	merged := manifest.Merge(base, nil)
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
