package render

import (
	"cmp"
	"context"
	"fmt"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// renderChart renders a target that is a chart, as `helm template` does.
func (p *pass) renderChart(ctx context.Context, path string) ([]manifest.Draft, error) {
	request := helm.Request{File: p.File, Line: p.Line, IsTarget: true, AskedVersion: p.Version, CRDsSetting: "includeCRDs (--include-crds)", Release: helm.Release{
		Namespace: cmp.Or(p.Namespace, p.DefaultNamespace),
		NoHooks:   p.NoHooks, SkipTests: p.SkipTests, SkipSchema: p.SkipSchemaValidation,
	}}
	if p.IncludeCRDs != nil {
		request.IncludeCRDs, request.CRDsSetting = *p.IncludeCRDs, ""
	}
	var err error
	if p.Repo != "" {
		request.Chart, err = p.helm.Charts.Remote(ctx, p.files, p.ref())
	} else {
		request.Chart, err = p.helm.Charts.Local(ctx, p.files, path)
	}
	if err != nil {
		return nil, err
	}
	request.Name = cmp.Or(p.ReleaseName, request.Chart.Name())
	if request.Values, err = p.values(ctx); err != nil {
		return nil, err
	}
	rendered, err := p.helm.Render(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", request.Chart.Name(), err)
	}
	p.addRelease(rendered)
	p.report(rendered.Findings)
	drafts, err := p.postRender(ctx, helm.Drafts(rendered.Documents))
	if !p.Raw {
		manifest.NameHooks(drafts)
		helm.FillNamespace(drafts, p.Namespace)
	}
	return drafts, err
}

func (j *job) ref() chart.Ref { return chart.Ref{Repository: j.Repo, Name: j.Path, Version: j.Version} }

// values merges in Helm's order.
func (p *pass) values(ctx context.Context) (manifest.Map, error) {
	values, reader := manifest.Map{}, p.helm.ValuesReader()
	for _, reference := range p.Values {
		content, err := p.files.Read(ctx, "", reference)
		if err != nil {
			return nil, err
		}
		more, err := reader.Parse(content)
		if err != nil {
			return nil, err
		}
		values = manifest.Merge(values, more)
	}
	p.report(reader.Findings)
	var readErr error
	setFile := helm.SetFile(func(path string) ([]byte, error) {
		content, err := p.files.Read(ctx, "", path)
		if err == nil {
			content.Data, err = p.vault.Open(content.Name, content.Data, secret.AsIs)
		}
		readErr = err
		return content.Data, err
	})
	for _, flag := range []struct {
		name      string
		arguments []string
		set       helm.Setter
	}{
		{"--set-json", p.SetJSON, helm.SetJSON}, {"--set", p.Set, helm.Set}, {"--set-string", p.SetString, helm.SetString},
		{"--set-file", p.SetFile, setFile}, {"--set-literal", p.SetLiteral, helm.SetLiteral},
	} {
		for i, argument := range flag.arguments {
			// The parser's error would quote the value, which is often a password.
			if flag.set(argument, values) != nil {
				return nil, cmp.Or(readErr, error(fault.Errorf("%s number %d cannot be applied", flag.name, i+1).
					OfKind(fault.ErrUsage).
					WithFix(`write it as KEY=VALUE, with \, for a comma, and check that no earlier value is in its way`)))
			}
		}
	}
	return values, nil
}
