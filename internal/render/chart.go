package render

import (
	"cmp"
	"context"
	"fmt"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// loadChart renders a target that is a chart, as `helm template` does.
func (j *job) loadChart(ctx context.Context, e *env.Env, path string) ([]manifest.Draft, error) {
	use := env.Use{File: j.File, Line: j.Line, CRDsSetting: "includeCRDs (--include-crds)", Release: helm.Release{
		Namespace: j.Namespace, NoHooks: j.NoHooks, SkipTests: j.SkipTests, SkipSchema: j.SkipSchemaValidation,
	}}
	if j.IncludeCRDs != nil {
		use.IncludeCRDs, use.CRDsSetting = *j.IncludeCRDs, ""
	}
	var err error
	if j.Repo != "" {
		use.Chart, err = e.Charts.Remote(ctx, e.Files, j.ref())
	} else {
		use.Chart, err = e.Charts.Local(ctx, e.Files, path)
	}
	if err != nil {
		return nil, err
	}
	use.Name = cmp.Or(j.ReleaseName, use.Chart.Name())
	e.CheckVersion(use, j.Version)
	if use.Values, err = j.values(ctx, e); err != nil {
		return nil, err
	}
	documents, err := e.Render(use)
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", use.Chart.Name(), err)
	}
	drafts, err := j.postRender(ctx, e, helm.Drafts(documents))
	if !e.Raw {
		helm.NameHooks(drafts)
		helm.FillNamespace(drafts, j.Namespace)
	}
	return drafts, err
}

func (j *job) ref() chart.Ref { return chart.Ref{Repository: j.Repo, Name: j.Path, Version: j.Version} }

// values merges in Helm's order.
func (j *job) values(ctx context.Context, e *env.Env) (manifest.Map, error) {
	values := manifest.Map{}
	for _, reference := range j.Values {
		more, err := e.ValuesFile(ctx, e.Files, "", reference)
		if err != nil {
			return nil, err
		}
		values = helm.Merge(values, more)
	}
	var readErr error
	setFile := helm.SetFile(func(path string) (data []byte, _ error) {
		var name string
		if data, name, readErr = e.Read(ctx, e.Files, "", path); readErr == nil {
			data, readErr = e.Vault.Open(name, data, secret.AsIs)
		}
		return data, readErr
	})
	for _, flag := range []struct {
		name      string
		arguments []string
		set       helm.Setter
	}{
		{"--set-json", j.SetJSON, helm.SetJSON}, {"--set", j.Set, helm.Set}, {"--set-string", j.SetString, helm.SetString},
		{"--set-file", j.SetFile, setFile}, {"--set-literal", j.SetLiteral, helm.SetLiteral},
	} {
		for i, argument := range flag.arguments {
			// The parser's error would quote the value, which is often a password.
			if flag.set(argument, values) != nil {
				return nil, cmp.Or(readErr, error(fault.Errorf("%s number %d cannot be applied", flag.name, i+1).
					WithFix(`write it as KEY=VALUE, with \, for a comma, and check that no earlier value is in its way`)))
			}
		}
	}
	return values, nil
}
