package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/sopsfile"
)

// plantedSinks each put a text into an object, or into an error. Only the first two can be sealed.
var plantedSinks = []string{
	`{apiVersion: v1, kind: Secret, metadata: {name: sink, namespace: shop}, stringData: {key: "%s"}}`,
	`{apiVersion: v1, kind: Secret, metadata: {name: sink, namespace: shop}, stringData: {url: "db://app:%s@db/shop"}}`,
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: sink, namespace: shop}, data: {key: "token=%s"}}`,
	`{apiVersion: v1, kind: ServiceAccount, metadata: {name: sink, namespace: shop, annotations: {key: "%s"}}}`,
	`{apiVersion: v1, kind: Pod, metadata: {name: sink, namespace: shop}, spec: {restartPolicy: "%s"}}`,
}

// planting is a repository with one secret. Its layout, cache and temporary files lie beside it, in out.
type planting struct {
	sandbox
	random    *rand.Rand
	recipient string
	out       string
	reports   strings.Builder
}

func newPlanting(t *testing.T, seed uint64) *planting {
	t.Helper()
	p := &planting{sandbox: newSandbox(t), random: rand.New(rand.NewPCG(seed, 24)), out: t.TempDir()}
	identity, err := age.GenerateX25519Identity()
	p.check(err)
	p.recipient = identity.Recipient().String()
	p.check(os.Mkdir(p.outside("tmp"), 0o700))
	// Plugins and Git run while the temporary files exist, and keep a copy of them.
	p.write(".hooks/post-checkout", "#!/bin/sh\n"+keepTemporaryFiles)
	p.env = append(p.env, "SOPS_AGE_KEY="+identity.String(), "TMPDIR="+p.outside("tmp"), "OUT="+p.out,
		"GITOPS_BUILD_CACHE="+p.outside("cache"), "GIT_CONFIG_PARAMETERS='core.hooksPath="+p.path(".hooks")+"'")
	return p
}

const keepTemporaryFiles = `cp -R "$OUT/tmp" "$OUT/kept-$$" 2>/dev/null || true` + "\n"

func (p *planting) outside(name string) string { return filepath.Join(p.out, name) }

func (p *planting) newSecret() string { return "s" + randomText(p.random, 0)(alphanumeric, 23) }

func (p *planting) sink() string { return plantedSinks[p.random.IntN(len(plantedSinks))] }

func (p *planting) encrypt(name, text string) {
	data, err := sopsfile.File{Name: name, Text: text, EncryptedRegex: "^stringData$"}.Encrypt(p.recipient)
	p.check(err)
	p.write(name, string(data))
}

// try runs a command whatever its outcome, and keeps its report.
func (p *planting) try(args ...string) {
	o := p.run(args...)
	p.reports.WriteString(o.stdout + o.stderr)
}

// runAll takes the target through each command that stores or reports. change is made after the base is committed.
func (p *planting) runAll(change func()) {
	p.commit()
	change()
	p.try("lock")
	p.try("verify", "--strict", "-v")
	p.try("diff", "--base", "HEAD", "-v", "--format", "markdown")
	p.try("check", "--base", "HEAD", "--format", "json")
	p.try("push", "--to", "oci-layout://"+p.outside("layout:plain"), "-v")
	p.try("push", "--to", "oci-layout://"+p.outside("layout:sealed"), "--seal", p.recipient, "--format", "json", "-v")
}

// checkHidden fails if a part of the secret is in anything that the commands have written.
func (p *planting) checkHidden(secret string) {
	part := secret[4:19]
	forms := []string{part}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(part[offset:offset+12])))
	}
	written := map[string]string{"a report": p.reports.String(), "the lock": p.read("gitops-build.lock")}
	p.check(filepath.WalkDir(p.out, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // A directory has no content.
		if zip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(zip)
		}
		written[path] = path + string(data)
		return err
	}))
	for name, text := range written {
		for _, form := range forms {
			if i := strings.Index(text, form); i >= 0 {
				p.Fatalf("%s holds the secret %s:\n%s", name, secret, text[max(0, i-300):i+len(form)])
			}
		}
	}
}

// plantThroughPlugin has a program print what an encrypted file holds, as sops -d would.
func (p *planting) plantThroughPlugin() string {
	secret := p.newSecret()
	p.encrypt("app/db.enc.yaml", "stringData: {password: "+secret+"}")
	printed := filepath.Join(p.TempDir(), "printed.yaml")
	p.check(os.WriteFile(printed, []byte(namespace("shop")), 0o600))
	p.write("app/open.sh", "#!/bin/sh\ncat >/dev/null\n"+keepTemporaryFiles+"cat "+printed+"\n")
	p.write("app/kustomization.yaml", "generators: [open.yaml]")
	p.write("app/open.yaml", `{apiVersion: example.com/v1, kind: Open, metadata: {name: open,
		annotations: {config.kubernetes.io/function: "exec: {path: ./open.sh}"}}}`)
	p.write("gitops-build.yaml", "version: 1\ntargets: [{path: app}]")
	p.runAll(func() {
		form := []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))}[p.random.IntN(2)]
		p.check(os.WriteFile(printed, fmt.Appendf(nil, p.sink(), form), 0o600))
		p.write("app/open.sh", p.read("app/open.sh")+"# It now prints the secret.\n")
	})
	return secret
}

var generators = []string{
	`randAlphaNum 24`, `randAlphaNum 8 | sha256sum`, `randBytes 30 | sha1sum | trunc 24 | upper`,
	`print (randAlpha 12) (randNumeric 12)`, `include "token" .`,
}

// plantThroughChart has a chart make a password, and then also show it elsewhere.
func (p *planting) plantThroughChart() string {
	p.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	p.write("app/templates/_token.tpl",
		`{{ define "token" }}{{ range until 24 }}{{ mod (randNumeric 3 | atoi) 16 | printf "%x" }}{{ end }}{{ end }}`)
	template := "{{ $s := " + generators[p.random.IntN(len(generators))] + " }}\n" +
		`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: "{{ $s }}"}}`
	p.write("app/templates/all.yaml", template)
	p.write("gitops-build.yaml", "version: 1\ntargets: [{path: app, namespace: shop, generated: generated.yaml}]")
	p.try("generate", "--seal", p.recipient)
	secret := regexp.MustCompile(`password: "?(\w+)`).FindStringSubmatch(p.must(testkit.Program, "build"))[1]
	p.runAll(func() {
		p.write("app/templates/all.yaml", template+"\n---\n"+fmt.Sprintf(p.sink(), "{{ $s }}"))
		p.try("generate")
	})
	return secret
}

const plantedCluster = `
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: flux-system},
 spec: {interval: 1m, prune: true, path: ./app, sourceRef: {kind: GitRepository, name: flux-system},
        postBuild: {substituteFrom: [{kind: Secret, name: variables}]}}}`

const plantedRelease = `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: %[1]s, metadata: {name: private, namespace: shop},
 spec: {interval: 1h, url: "%[2]s/${TOKEN}" %[3]s}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop},
 spec: {interval: 1h, chart: {spec: {chart: web, sourceRef: {kind: %[1]s, name: private}}}}}`

// plantThroughVariable puts a decrypted variable of Flux into the URL of a chart's source, and into an object.
func (p *planting) plantThroughVariable() string {
	secret := p.newSecret()
	remote := sandbox{T: p.T, dir: filepath.Join(p.TempDir(), secret), env: p.env}
	remote.write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	remote.write("web/templates/all.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: from-chart}}")
	remote.write("index.yaml", "{apiVersion: v1, entries: {web: [{version: 1.0.0, urls: [web-1.0.0.tgz]}]}}")
	chart, err := loader.Load(remote.path("web"))
	p.check(err)
	_, err = chartutil.Save(chart, remote.dir)
	p.check(err)
	remote.commit()
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(remote.dir))))
	defer server.Close()
	release := []string{
		fmt.Sprintf(plantedRelease, "HelmRepository", server.URL, ""),
		fmt.Sprintf(plantedRelease, "GitRepository", "file://"+filepath.Dir(remote.dir), ", ref: {branch: main}"),
	}[p.random.IntN(2)]

	p.encrypt("cluster/variables.yaml", `{apiVersion: v1, kind: Secret,
		metadata: {name: variables, namespace: flux-system}, stringData: {TOKEN: `+secret+`}}`)
	p.write("cluster/app.yaml", plantedCluster)
	p.write("app/namespace.yaml", namespace("shop"))
	p.write("gitops-build.yaml", "version: 1\ntargets: [{path: cluster, recursive: true, expandHelmReleases: true}]")
	p.runAll(func() { p.write("app/all.yaml", release+"\n---\n"+fmt.Sprintf(p.sink(), "${TOKEN}")) })
	// An update without the key cannot see the pin's request, and must not drop it.
	keyless := p.sandbox
	keyless.env = append(slices.Clone(p.env), "SOPS_AGE_KEY=")
	keyless.must(testkit.Program, "lock", "--update")
	if built := p.must(testkit.Program, "build", "--locked"); !strings.Contains(built, "from-chart") {
		p.Errorf("the release is not expanded:\n%s", built)
	}
	return secret
}

func TestNoPlantedSecretIsWrittenAnywhere(t *testing.T) {
	for name, plant := range map[string]func(*planting) string{
		"plugin":    (*planting).plantThroughPlugin,
		"generated": (*planting).plantThroughChart,
		"variable":  (*planting).plantThroughVariable,
	} {
		t.Run(name, func(t *testing.T) {
			var published []bool
			for seed := range uint64(*secretSeeds / 10) {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					p := newPlanting(t, seed)
					p.checkHidden(plant(p))
					pull := p.run("pull", "oci-layout://"+p.outside("layout:sealed"))
					published = append(published, pull.code == exitOK)
				})
			}
			if !slices.Contains(published, true) {
				t.Error("nothing was published, so no layer was searched")
			}
		})
	}
}
