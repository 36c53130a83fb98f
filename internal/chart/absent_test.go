package chart

import (
	"io/fs"
	"testing"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

func TestAnAbsentFileMattersIfATemplateMayReadIt(t *testing.T) {
	for template, want := range map[string]bool{
		`{{ .Values.a }}`:                      false,
		`{{ .Files.Get "notes.txt" }}`:         false,
		`{{ .Files.Glob "config/*" }}`:         false,
		`{{ $.Files.Get "media/logo.png" }}`:   true,
		`{{ .Files.Glob "**.png" }}`:           true,
		`{{ .Files.Glob "{media,config}/*" }}`: true,
		`{{ range $p, $_ := .Files.Glob "files/*" }}{{ $.Files.Get $p }}{{ end }}`: false,
		`{{ range $p, $_ := .Values.files }}{{ $.Files.Get $p }}{{ end }}`:         true,
		`{{ .Files.Get (printf "files/%s" .Values.name) }}`:                        false,
		`{{ tpl (.Files.Get "app.conf") . }}`:                                      true,
		`{{ .Files.Get .Values.name }}`:                                            true,
		`{{ range $name, $_ := .Files }}`:                                          true,
	} {
		for _, name := range []string{"media", "media/logo.png", "charts/sub/media/logo.png"} {
			c := Chart{
				loaded: &helmchart.Chart{Raw: []*helmchart.File{{Name: "templates/a.yaml", Data: []byte(template)}, {Name: "app.conf", Data: []byte(`{{ .Files.Get "media/logo.png" }}`)}}},
				absent: []absentFile{{name: name, cause: fs.ErrInvalid}},
			}
			if err := c.CheckAbsentFiles(nil); (err != nil) != want {
				t.Errorf("%s without %s: got %v", template, name, err)
			}
		}
	}
}

func TestHelmAlwaysReadsTemplatesAndSubcharts(t *testing.T) {
	for name, want := range map[string]bool{
		"templates/a": true, "crds": true, "charts/a.tgz": true, "charts/a": true, "charts/a/values.yaml": true, "Chart.lock": true,
		"logo.png": false, "charts/a/logo.png": false, "docs": false,
	} {
		if isAlwaysUsed(name) != want {
			t.Errorf("isAlwaysUsed(%q) is not %v", name, want)
		}
	}
}
