package helm

import (
	"context"
	"testing"

	"gitops-build/internal/chart"
	"gitops-build/internal/memo"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

// renderTemplates renders a chart of these templates. file may be nil.
func renderTemplates(ctx context.Context, t *testing.T, templates map[string]string, file *Generated) (Rendered, error) {
	t.Helper()
	files := map[string]string{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}
	for name, text := range templates {
		files["templates/"+name] = text
	}
	dir, charts := fixture.WriteFiles(t, files), chart.NewSource(chart.Options{})
	c, err := charts.Local(ctx, new(workspace.Workspace).Reader(workspace.Scope{Root: dir}), dir)
	if err != nil {
		t.Fatal(err)
	}
	renderer := Renderer{Charts: charts, Vault: new(secret.Keys).Vault(secret.Decrypt), Generated: file, Outputs: new(memo.Map[OutputKey, *Output])}
	return renderer.Render(ctx, Request{Release: Release{Chart: c, Name: "web"}})
}

func configMapOf(expression string) map[string]string {
	return map[string]string{"map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key: {{ " + expression + " | toString | quote }}}}"}
}
