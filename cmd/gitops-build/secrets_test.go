package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"filippo.io/age"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
)

// secretKinds each make a secret from a source of random text.
var secretKinds = []func(random func(alphabet string, n int) string) string{
	func(random func(string, int) string) string { return random(alphanumeric, 24) },
	func(random func(string, int) string) string { return "id:" + random("0123456789abcdef", 32) },
	func(random func(string, int) string) string { return random("0123456789", 14) },
	func(random func(string, int) string) string {
		return random("абвгдежзиклмнопрстуфéßñ密码钥匙", 20)
	},
	func(random func(string, int) string) string {
		return random(`abcdefgh12345XYZ!"#$%&'()*+,-./:;<=>?@[\]^_|~`, 30)
	},
	func(random func(string, int) string) string { return random("abcdefgh  ", 120) + "z" },
	func(random func(string, int) string) string {
		return "postgres://" + random(alphanumeric, 9) + ":" + random(alphanumeric, 16) + "@db/" + random(alphanumeric, 9)
	},
	func(random func(string, int) string) string {
		return base64.StdEncoding.EncodeToString([]byte("user=" + random(alphanumeric, 10) + "\npassword=" + random(alphanumeric, 18) + "\n"))
	},
	func(random func(string, int) string) string {
		return "-----BEGIN KEY-----\n" + random(alphanumeric+"+/", 64) + "\n" + random(alphanumeric+"+/", 22) + "==\n-----END KEY-----\n"
	},
	func(random func(string, int) string) string {
		return fmt.Sprintf(`{"user": %q, "token": %q}`, random(alphanumeric, 10), random(alphanumeric, 20))
	},
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// pipelineSteps each turn the string $s into another.
var pipelineSteps = []string{
	`b64enc $s`, `b64dec $s`, `b64enc $s | b64dec`, `b32enc $s`, `upper $s`, `lower $s`, `swapcase $s`, `title $s`, `snakecase $s`, `kebabcase $s`,
	`nospace $s`, `trunc 14 $s`, `trunc -13 $s`, `substr 3 25 $s`, `trimPrefix "postgres://" $s`, `trimAll "-=" $s`, `wrap 9 $s`, `nindent 4 $s`,
	`replace "a" "[a]" $s`, `quote $s`, `squote $s`, `toJson $s`, `toYaml $s`, `toRawJson (list $s)`, `toToml (dict "k" $s)`, `urlquery $s`, `html $s`, `js $s`,
	`printf "%x" $s`, `printf "%q" $s`, `printf "<%s|%.10s>" "web" $s`, `print $s "." $s`, `cat "web" $s`, `repeat 2 $s`,
	`splitList ":" $s | last`, `splitList "=" $s | last`, `splitList "\n" $s | reverse | join ";"`, `(split "@" $s)._0`,
	`splitList "" $s | join "."`, `splitList "" $s | reverse | join ""`, `regexReplaceAll "(.)(.)" $s "${2}${1}"`, `regexFind "[[:alnum:]]{8,}" $s`,
	`regexReplaceAll "^postgres://[^:]*:([^@]*)@.*" $s "${1}"`, `(dict "k" $s | toYaml | fromYaml).k | toString`, `(dict "k" $s | toJson | fromJson).k | toString`,
	`(fromJson $s).token | default $s`, `dict $s 1 | keys | first`, `dict "a" "web" "b" (list $s) | toYaml`, `base $s`, `default "none" $s`,
	`include "wrap" $s`, `include "spell" $s`, `tpl "{{ .s | upper }}" (dict "s" $s)`, `ternary $s "" (contains "" $s)`,
}

const helpers = `{{ define "wrap" }}name: web
value: {{ . | quote }}{{ end }}
{{ define "spell" }}{{ range splitList "" . }}{{ . }}_{{ end }}{{ end }}`

const secretSink = `
---
{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "web", "namespace": "shop"}, "data": {"sink": {{ b64enc $s | quote }} }}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop", "annotations": {"checksum": {{ sha256sum $s | quote }} }}, "spec": {"image": "postgres"}}`

// openSinks each put $s where no seal covers it, or where only a seal does.
var openSinks = []string{
	`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "sink"}, "sink": {{ toJson $s }} }`,
	`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "sink"}, "sink": ["--x", {{ print "--dsn=" $s | toJson }}] }`,
	`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sink"}, "data": {"sink": {{ toJson $s }} }}`,
	`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sink"}, "data": { {{ toJson $s }}: "sink" }}`,
	"apiVersion: v1\nkind: Pod\nmetadata: {name: sink}\nsink: \"{{ $s }}\"",
	"apiVersion: v1\nkind: Pod\nmetadata: {name: sink}\nsink: {{ $s }}",
	"apiVersion: v1\nkind: Pod\nmetadata: {name: sink}\nsink: |\n  {{- $s | nindent 2 }}",
	`{{ if .Values.fail }}{{ fail (print "cannot use " $s) }}{{ end }}`,
	`{{ if .Values.fail }}{{ mustFromJson (print "x" $s) }}{{ semver $s }}{{ end }}`,
}

// secretChart is a random chart that works on one secret.
type secretChart struct {
	// secret is the value under test, and sibling is another of its kind.
	secret, sibling  string
	pipeline, schema string
	// open and close surround the objects with a condition that only the true secret meets.
	open, close string
}

// randomText returns a source of random text. Two with one shape have the same punctuation, since a little of that alone is not traced.
func randomText(random *rand.Rand, shape uint64) func(alphabet string, n int) string {
	shapes := rand.New(rand.NewPCG(shape, 0))
	return func(alphabet string, n int) string {
		all := []rune(alphabet)
		letters := slices.DeleteFunc(slices.Clone(all), func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Digit) })
		text := make([]rune, n)
		for i := range text {
			if text[i] = all[shapes.IntN(len(all))]; slices.Contains(letters, text[i]) {
				text[i] = letters[random.IntN(len(letters))]
			}
		}
		return string(text)
	}
}

func newSecretChart(random *rand.Rand) secretChart {
	kind, shape := secretKinds[random.IntN(len(secretKinds))], random.Uint64()
	c := secretChart{secret: kind(randomText(random, shape)), sibling: kind(randomText(random, shape)), pipeline: `{{- $s := .Values.s }}`, schema: "{}"}
	for range random.IntN(4) {
		c.pipeline += "\n{{- $s = " + pipelineSteps[random.IntN(len(pipelineSteps))] + " }}"
	}
	start := string([]rune(c.secret)[:3])
	switch random.IntN(5) {
	case 0:
		c.open, c.close = fmt.Sprintf("{{ if hasPrefix %q .Values.s }}", start), "{{ end }}"
	case 1:
		c.open = fmt.Sprintf(`{{ if not (hasPrefix %q .Values.s) }}{{ fail "that is no key" }}{{ end }}`, start)
	case 2:
		pattern, _ := json.Marshal("^" + regexp.QuoteMeta(start))
		c.schema = fmt.Sprintf(`{"properties": {"s": {"pattern": %s}}}`, pattern)
	}
	return c
}

// secretRun is a directory with a secretChart, and the key to its secret.
type secretRun struct {
	sandbox
	recipient string
}

func (c secretChart) write(t *testing.T, identity *age.X25519Identity, sink string) secretRun {
	t.Helper()
	recipient := identity.Recipient().String()
	values := func(text string) string { return string(manifest.Print(manifest.Map{"s": text, "user": "shop"})) }
	encrypted, err := new(secret.Keys).Encrypt(secret.File{Plaintext: []byte(values(c.secret)), Recipients: []string{recipient}})
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"s.yaml": string(encrypted), "sibling.yaml": values(c.sibling), "c/values.schema.json": c.schema}
	for chart, objects := range map[string]string{"c": c.open + "\n" + sink + "\n" + c.close, "unguarded": sink} {
		files[chart+"/Chart.yaml"], files[chart+"/templates/_helpers.tpl"] = "{apiVersion: v2, name: c, version: 1.0.0}", helpers
		files[chart+"/templates/sink.yaml"] = c.pipeline + "\n" + objects
		files[chart+"/templates/other.yaml"] = "{apiVersion: v1, kind: Service, metadata: {name: {{ .Release.Namespace }} }}"
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "SOPS_AGE_KEY=" + identity.String()}
	return secretRun{sandbox{T: t, dir: fixture.WriteFiles(t, files), env: env}, recipient}
}

func (r secretRun) run(args ...string) outcome {
	args = append(args, "-n", "shop", "--cache-dir", "cache")
	return r.sandbox.run(args...)
}

func (r secretRun) push() outcome {
	return r.run("push", "c", "-f", "s.yaml", "--seal", r.recipient, "--to", "oci-layout://layout", "--format", "json", "-v")
}

// stored returns all that the runs have written: the layers and the cache.
func (r secretRun) stored() string {
	var all strings.Builder
	for _, folder := range []string{"layout", "cache"} {
		_ = filepath.WalkDir(filepath.Join(r.dir, folder), func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path) // A directory has no content.
			if zip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
				data, _ = io.ReadAll(zip)
			}
			all.Write(data)
			return nil
		})
	}
	return all.String()
}

// partsOnlyIn returns each part of text that has 8 characters, and is not in other. White space does not count.
func partsOnlyIn(text, other string) []string {
	var parts []string
	letters, other := []rune(withoutSpace(text)), withoutSpace(other)
	for i := 0; i+8 <= len(letters); i++ {
		part := string(letters[i : i+8])
		// A part that starts or ends with the secret's one character is not a part of the secret.
		if !strings.Contains(other, string(letters[i:i+4])) && !strings.Contains(other, string(letters[i+4:i+8])) {
			parts = append(parts, part)
		}
	}
	return parts
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func TestNoPipelineLeaksASecret(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	blocked := 0
	for seed := range uint64(*secretSeeds) {
		random := rand.New(rand.NewPCG(seed, 13))
		c, sink := newSecretChart(random), openSinks[random.IntN(len(openSinks))]
		describe := fmt.Sprintf("seed %d, secret %q:\n%s\n%s%s", seed, c.secret, c.pipeline, c.open, sink)

		harmless := c.write(t, identity, secretSink)
		if o := harmless.push(); o.code != 0 {
			t.Errorf("a secret that reaches only a Secret blocks the push\n%s\n%s", describe, o.stderr)
		}

		// A plain build shows what the pipeline makes, and one from another secret shows which of that is secret.
		r := c.write(t, identity, sink)
		build, sibling := r.run("build", "c", "-f", "s.yaml"), r.run("build", "unguarded", "-f", "sibling.yaml", "--no-cache")
		forbidden := partsOnlyIn(c.secret, c.sibling)
		if sibling.code == 0 {
			forbidden = append(forbidden, partsOnlyIn(build.stdout, sibling.stdout)...)
			if err := os.WriteFile(filepath.Join(r.dir, "committed.yaml"), []byte(sibling.stdout), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		push := r.push()
		if push.code == 1 {
			blocked++
		}
		if (push.code == 2) != (build.code == 2) {
			t.Fatalf("build exits %d, and push %d\n%s\n%s", build.code, push.code, describe, push.stdout)
		}
		verify := r.run("verify", "c", "-f", "s.yaml", "--manifests", "committed.yaml", "--format", "markdown", "-v")
		failed := r.run("verify", "c", "-f", "s.yaml", "--set", "fail=true")
		for name, text := range map[string]string{
			"a layer or the cache": r.stored() + harmless.stored(), "the report of push": push.stdout + push.stderr,
			"the report of verify": verify.stdout + verify.stderr, "an error": build.stderr + failed.stdout + failed.stderr,
		} {
			squeezed := withoutSpace(text)
			for _, part := range forbidden {
				if strings.Contains(squeezed, part) {
					t.Errorf("%s holds %q\n%s\n%.600s", name, part, describe, text)
					break
				}
			}
		}
	}
	if blocked < *secretSeeds/4 {
		t.Errorf("only %d pushes were blocked, so the charts show too little", blocked)
	}
}

var secretSeeds = flag.Int("secret-seeds", 120, "how many random charts to try a secret on")
