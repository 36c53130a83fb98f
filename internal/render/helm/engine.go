package helm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"gitops-build/internal/manifest"
)

// rendered holds the text of each template, by its path.
type rendered map[string]string

// setup is a template of ours that hands us the top-level objects that the engine has made.
// The engine runs the deepest path first.
var setup = &common.File{Name: "templates/" + strings.Repeat("~/", 64) + "setup", Data: []byte("{{ gitopsBuildSetup . }}")}

// execute runs the templates on a copy of the values, which they may edit. Both versions of Helm run on Helm 4's engine.
func (j *job) execute(ctx context.Context, r *recorder) (rendered, error) {
	functions := r.functions()
	functions["lookup"] = func(apiVersion, kind, namespace, name string) (manifest.Map, error) {
		return r.lookups.find(j, apiVersion, kind, namespace, name)
	}
	functions["gitopsBuildSetup"] = func(top common.Values) string {
		r.scopes = j.enter(j.chart, top)
		return ""
	}
	if j.HelmVersion == Helm3 {
		maps.Copy(functions, helm3Functions)
	}
	if j.isTraced {
		j.traceFunctions(functions)
	} else if j.vault.Alters() {
		j.acceptAlteredSecrets(functions)
	}
	apiVersions, stopWatching := j.apiVersions.watched(r)
	top := common.Values{
		"Values": common.Values(manifest.Clone(j.values)), "Capabilities": j.capabilities(apiVersions),
		"Release": map[string]any{
			"Name": j.Name, "Namespace": j.namespace(), "Revision": 1, "IsInstall": true, "IsUpgrade": false, "Service": "Helm",
		},
	}
	root := *j.chart
	root.Templates = append(slices.Clip(root.Templates), setup)
	return watch(ctx, func() (rendered, error) {
		defer stopWatching()
		files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, &root, top)
		if err != nil {
			return nil, j.explainTemplate(err)
		}
		maps.DeleteFunc(files, func(name, _ string) bool {
			return strings.HasSuffix(name, "NOTES.txt") || strings.HasSuffix(name, setup.Name)
		})
		for _, text := range files {
			r.findAddress(text)
		}
		return files, nil
	})
}

// scopes holds the top-level object of a chart and of each subchart.
type scopes []manifest.Map

// enter returns the scopes from c down, and gives each the types of the release's Helm version.
func (j *job) enter(c *chartv2.Chart, top manifest.Map) scopes {
	if j.HelmVersion == Helm3 {
		j.presentAsHelm3(c, top)
	}
	all := scopes{top}
	for _, subchart := range c.Dependencies() {
		all = append(all, j.enter(subchart, manifest.GetMap(top, "Subcharts", subchart.Name()))...)
	}
	return all
}

// currentTemplate returns the template that is running. The engine puts its name in its
// chart's scope, and runs templates from the deepest to the shallowest, and from Z to A.
func (s scopes) currentTemplate() string {
	current := ""
	for _, top := range s {
		template, _ := top["Template"].(common.Values)
		name, _ := template["Name"].(string)
		if name != "" && (current == "" || cmp.Or(strings.Count(name, "/")-strings.Count(current, "/"), strings.Compare(name, current)) < 0) {
			current = name
		}
	}
	return current
}

// eachChart visits a chart and its subcharts.
func eachChart(c *chartv2.Chart, visit func(*chartv2.Chart)) {
	visit(c)
	for _, subchart := range c.Dependencies() {
		eachChart(subchart, visit)
	}
}
