package config_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/testkit/fixture"
)

var tree = map[string]string{
	".git/HEAD": "", "apps/shop/a.yaml": "", "apps/blog/a.yaml": "", "apps/.hidden/a.yaml": "", "apps/notes.txt": "",
	"envs/prod/shop/a.yaml": "", "envs/test/shop/a.yaml": "", "ci/small-values.yaml": "", "ci/large-values.yaml": "",
}

// requestIn returns a command line that is run at the top of a repository with a config file.
func requestIn(t *testing.T, file, commandLine string) config.Request {
	t.Helper()
	dir := fixture.WriteFiles(t, tree)
	fixture.WriteIn(t, dir, map[string]string{config.FileName: file})
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.Bind(set, "Render", "Chart", "Compare", "Publish", "Flux")
	if err := set.Parse(strings.Fields(commandLine)); err != nil {
		t.Fatal(err)
	}
	return config.Request{Dir: dir, Args: set.Args(), Flags: flags}
}

func targetsOf(t *testing.T, request config.Request) []config.Target {
	t.Helper()
	project, err := config.Resolve(request)
	if err != nil {
		t.Fatal(err)
	}
	return project.Targets
}

func namesOf(targets []config.Target) string {
	var names []string
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return strings.Join(names, " ")
}

func TestHowTargetsAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		"{path: apps/shop}":                                     "shop",
		"{path: apps/shop/a.yaml}":                              "a",
		"{path: apps/*}":                                        "blog shop",
		"{path: apps/*.txt}":                                    "notes.txt",
		"{path: envs/*/*}":                                      "prod-shop test-shop",
		"{path: envs/*/shop, name: 'shop-{name}'}":              "shop-prod shop-test",
		"{path: apps/shop, forEachValues: ci/*-values.yaml}":    "large small",
		"{path: envs/p*/shop, forEachValues: ci/*-values.yaml}": "prod-large prod-small",
		"{path: 'oci://registry.example.com/charts/db:1.2.3'}":  "db",
	} {
		if got := namesOf(targetsOf(t, requestIn(t, "version: 1\ntargets: ["+entry+"]", ""))); got != want {
			t.Errorf("%s gives %q, want %q", entry, got, want)
		}
	}
}

func TestHowArgumentsPickTargets(t *testing.T) {
	const file = "version: 1\ntargets: [{name: a, path: apps/shop}, {name: b, path: apps/shop}, {path: apps/blog}]"
	for commandLine, want := range map[string]string{
		"":                         "a b blog",
		"blog a":                   "blog a",
		"blog ./apps/blog/":        "blog",
		"apps/shop":                "a b",
		"apps/shop --namespace db": "shop",
		"envs/prod":                "prod",
	} {
		if got := namesOf(targetsOf(t, requestIn(t, file, commandLine))); got != want {
			t.Errorf("%q picks %q, want %q", commandLine, got, want)
		}
	}
}

func TestAFlagOverridesTheTargetWhichOverridesTheDefaults(t *testing.T) {
	target := targetsOf(t, requestIn(t, `
version: 1
defaults: {kubeVersion: 1.30.0, subdir: default, source: default, allow: [empty-output], tag: [default]}
targets:
- {path: apps/shop, subdir: target, source: target, manifests: "rendered/{name}"}
`, "--source flag --allow patch-unmatched --tag flag"))[0]
	if target.KubeVersion != "1.30.0" || target.Subdir != "target" || target.Source != "flag" {
		t.Errorf("got %+v", target.Options)
	}
	if !slices.Equal(target.Allow, []string{"empty-output", "patch-unmatched"}) {
		t.Errorf("--allow gives %v, and should add to its key", target.Allow)
	}
	if !slices.Equal(target.Tag, []string{"flag"}) {
		t.Errorf("--tag gives %v, and should replace its key", target.Tag)
	}
	if got := disk.Rel(target.Root, target.Manifests); got != "rendered/shop" {
		t.Errorf("the manifests are in %s", got)
	}
}

func TestAKeysPathStartsAtTheFileAndAFlagsAtTheWorkingDirectory(t *testing.T) {
	request := requestIn(t, "version: 1\ntargets: [{path: apps/shop, manifests: rendered}]", "--with-objects live")
	top := request.Dir
	request.Dir = filepath.Join(top, "apps")
	target := targetsOf(t, request)[0]
	if target.Root != top || target.DisplayPath != "shop" || disk.Rel(top, target.Manifests) != "rendered" {
		t.Errorf("got %+v", target)
	}
	live := []string{filepath.Join(top, "apps/live")}
	if !slices.Equal(target.WithObjects, live) || !slices.Equal(target.AllowedPaths, live) {
		t.Errorf("it has %v, and may read %v", target.WithObjects, target.AllowedPaths)
	}
}

func TestAFileAsPeopleSaveItGivesTheSameTargets(t *testing.T) {
	const clean = "version: 1\ntargets:\n- path: apps/*\n  kubeVersion: 1.30\n"
	want := targetsOf(t, requestIn(t, clean, ""))
	for name, file := range map[string]string{
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte order mark": "\ufeff" + clean,
		"blank documents":   "---\n" + clean + "---\n",
		"a blank key":       clean + "  prune:\n",
	} {
		if got := targetsOf(t, requestIn(t, file, "")); !slices.EqualFunc(got, want, config.Target.SameSettings) {
			t.Errorf("with %s it gives %+v", name, got)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const start = "version: 1\ntargets:\n- "
	for _, test := range []struct{ file, commandLine, want, fix string }{
		{"targets: []", "", "does not say `version: 1`", "add that line"},
		{"version: 2", "", "has version 2, and this release reads up to 1", ""},
		{start + "{path: apps/shop, kubeVersoin: 1}", "", `gitops-build.yaml:3: unknown key`, `"kubeVersion"`},
		{start + "{name: shop}", "", "gitops-build.yaml:3: this target has no path", "add path"},
		{start + "{path: apps/shop, strict: maybe}", "", `cannot be "maybe"`, ""},
		{start + "{path: apps/shop, ignore: [{}]}", "", "would hide every change", ""},
		{start + "{path: charts/*}", "", "gitops-build.yaml:3: charts/* matches no directory", ""},
		{start + "{path: apps/**}", "", "** is not a wildcard here", ""},
		{start + "{path: apps/*, name: one}", "", "would share the name one", ""},
		{start + "{path: apps/*, manifests: rendered}", "", "would share the manifests path", "{name}"},
		{start + "{path: apps/*, to: 'oci://a.example/b:{name}'}", "", "would share the repository", "{name}"},
		{start + "{path: apps/*}", "shpo", "shpo is neither a path nor a target", `"shop"`},
		{start + "{path: apps/*}", "--to=", "--to is empty", "is a variable unset?"},
		{start + "{path: apps/*}", "--allow empty-outptu", "empty-outptu", "empty-output"},
		{start + "{path: apps/*}", "--subdir ../out", "leaves the artifact", ""},
		{start + "{path: apps/*}", "--subdir .github", "Flux drops a directory", ""},
		{start + "{path: apps/*}", "--stages --recursive", "stages cannot be used with recursive", ""},
	} {
		_, err := config.Resolve(requestIn(t, test.file, test.commandLine))
		fixture.WantError(t, err, test.want)
		if fix := fault.Fix(err); fix == "" || !strings.Contains(fix, test.fix) {
			t.Errorf("%v has the fix %q, want one that holds %q", err, fix, test.fix)
		}
	}
}

func TestOnlyWhatChangesARenderChangesTheFingerprint(t *testing.T) {
	const file = "version: 1\ntargets: [{path: apps/shop}]"
	plain := targetsOf(t, requestIn(t, file, ""))[0]
	for commandLine, want := range map[string]struct{ sameRender, sameSettings bool }{
		"":                      {true, true},
		"--tag v1":              {true, false},
		"--kube-version 1.29.0": {false, false},
		"--target-namespace db": {false, false},
		"--set a=b":             {false, false},
	} {
		other := targetsOf(t, requestIn(t, file, commandLine))[0]
		isSameRender := other.Fingerprint() == plain.Fingerprint()
		if isSameRender != want.sameRender || other.SameSettings(plain) != want.sameSettings {
			t.Errorf("%q: the render is the same: %v; the settings: %v", commandLine, isSameRender, !want.sameSettings)
		}
	}
}

func TestARequestForTheBaseReadsTheBasesFiles(t *testing.T) {
	request := requestIn(t, "version: 1\ntargets: [{path: apps/*}]", "--with-objects live")
	base := fixture.WriteFiles(t, map[string]string{
		config.FileName: "version: 1\ntargets: [{path: old/*}, {path: none/*}]", "old/db/a.yaml": "",
	})
	targets := targetsOf(t, request.In(request.Dir, base))
	if namesOf(targets) != "db" || targets[0].Root != base || targets[0].WithObjects[0] != filepath.Join(base, "live") {
		t.Errorf("got %+v", targets)
	}
}

func TestTheFormsOfAnIgnoreRule(t *testing.T) {
	for text, want := range map[string]config.Ignore{
		"Job":                          {Kind: "Job"},
		"Job/migrate":                  {Kind: "Job", Name: "migrate"},
		"Job/shop/migrate:spec":        {Kind: "Job", Namespace: "shop", Name: "migrate", Path: "spec"},
		"Deployment:spec.replicas":     {Kind: "Deployment", Path: "spec.replicas"},
		"metadata.labels.example.io/a": {Path: "metadata.labels.example.io/a"},
	} {
		got := targetsOf(t, requestIn(t, "version: 1", "--ignore "+text))[0].Ignore
		if !slices.Equal(got, []config.Ignore{want}) {
			t.Errorf("%s gives %+v", text, got)
		}
	}
}
