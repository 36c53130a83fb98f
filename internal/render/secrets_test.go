package render_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"gitops-build/internal/cache"
	"gitops-build/internal/config"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/testkit/sopsfile"
)

const password = "Tr0ub4dor-and-3"

// chartWithSecret returns a chart that has one template, and an encrypted value called password.
func chartWithSecret(t *testing.T, template string) config.Target {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOPS_AGE_KEY", identity.String())
	values, err := sopsfile.File{Name: "a.yaml", Text: "password: " + password}.Encrypt(identity.Recipient().String())
	if err != nil {
		t.Fatal(err)
	}
	target := targetAt(fixture.WriteFiles(t, map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "chart/templates/all.yaml": template,
		"values.enc.yaml": string(values),
	}), "chart")
	target.Values = []string{filepath.Join(target.Root, "values.enc.yaml")}
	return target
}

const settingsWithSecret = `apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data:
  color: blue
  url: db://{{ .Values.password | upper }}@db
`

func TestAStateKnowsWhereItsSecretsWent(t *testing.T) {
	state := expand(t, plan(t, newRenderer(), chartWithSecret(t, settingsWithSecret)), nil)
	if len(state.Exposures) != 1 || state.Exposures[0].Path.String() != "data.url" {
		t.Errorf("the exposures are %+v", state.Exposures)
	}
	if !state.Mask.Contains("db://"+strings.ToUpper(password)+"@db") || state.Mask.Contains("blue") {
		t.Error("its mask should hide the URL, and not the color")
	}
}

func TestTheErrorOfARenderIsMasked(t *testing.T) {
	_, err := newRenderer().Render(t.Context(), chartWithSecret(t, `{{ fail (print "too weak: " .Values.password) }}`))
	fixture.WantError(t, err, "too weak: ")
	if err != nil && strings.Contains(err.Error(), password) {
		t.Errorf("it shows the password: %v", err)
	}
}

func TestWithoutKeysOnlyWhatDependsOnASecretIsUnchecked(t *testing.T) {
	target := chartWithSecret(t, settingsWithSecret)
	t.Setenv("SOPS_AGE_KEY", "")
	renderer := newRenderer()
	renderer.NoDecrypt = true
	state := expand(t, plan(t, renderer, target), nil)
	if !state.HasPlaceholders || len(state.Unchecked) != 1 || state.Unchecked[0].Path.String() != "data.url" {
		t.Errorf("the unchecked fields are %+v", state.Unchecked)
	}
}

func TestOnlyWhatDependsOnChanceIsUnstable(t *testing.T) {
	target := chartWithSecret(t, settingsWithSecret+"  token: {{ randAlphaNum 16 | quote }}\n")
	var paths []string
	for _, field := range expand(t, plan(t, newRenderer(), target), nil).Unstable {
		paths = append(paths, field.Path.String())
	}
	if !slices.Equal(paths, []string{"data.token"}) {
		t.Errorf("the unstable fields are %v", paths)
	}
}

func TestARenderWithASecretOrWithChanceIsNeverCached(t *testing.T) {
	withSecret := chartWithSecret(t, settingsWithSecret)
	withChance := strings.Replace(repository, ".Release.Name", "randAlpha 8 | lower", 1)
	unstable := targetAt(fixture.WriteArchive(t, withChance), "chart")
	stable := targetAt(fixture.WriteArchive(t, repository), "chart")
	for name, test := range map[string]struct {
		target   config.Target
		isCached bool
	}{"with a secret": {withSecret, false}, "unstable": {unstable, false}, "stable": {stable, true}} {
		dir := t.TempDir()
		renderer := newRenderer()
		renderer.Cache = cache.Open(dir, "renders")
		expand(t, plan(t, renderer, test.target), nil)
		if entries, _ := os.ReadDir(filepath.Join(dir, "renders")); len(entries) > 0 != test.isCached {
			t.Errorf("%s: the cache has %d entries", name, len(entries))
		}
	}
}
