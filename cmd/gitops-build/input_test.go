package main

import (
	"archive/tar"
	"compress/gzip"
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit"
)

func utf16File(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestCommittedManifestsInAnyForm(t *testing.T) {
	const (
		first      = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: x\ndata:\n  text: |\n    é 😀\n    two\n"
		firstJSON  = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "x", "name": "a"}, "data": {"text": "\u00e9 \ud83d\ude00\ntwo\n"}}`
		secondJSON = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "x"}}`
	)
	clean := first + "---\n" + namespace("x")
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, files := range map[string]map[string]string{
		"CRLF":            {"all.yaml": crlf},
		"byte order mark": {"all.yaml": "\uFEFF" + clean},
		"UTF-16 LE":       {"all.yaml": utf16File(binary.LittleEndian, crlf)},
		"UTF-16 BE":       {"all.yaml": utf16File(binary.BigEndian, clean)},
		"List":            {"all.yml": `{"apiVersion": "v1", "kind": "List", "items": [` + secondJSON + "," + firstJSON + "]}"},
		"JSON":            {"a.json": firstJSON, "deep/er/b.json": utf16File(binary.LittleEndian, secondJSON)},
		"empty documents": {"all.yaml": "---\n# nothing\n---\n" + clean + "---\n...\n---\nnull\n", "empty.yaml": ""},
		"other files":     {"all.yaml": clean, "README.md": "# Rendered", "kustomization.yaml": "resources: [all.yaml]", ".sops.yaml": "creation_rules: []"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newSandbox(t)
			for name, text := range files {
				w.write("committed/"+name, text)
			}
			w.write("source.yaml", clean)
			w.must(testkit.Program, "verify", "source.yaml", "--manifests", "committed")
			w.write("source.yaml", strings.Replace(clean, "two", "three", 1))
			if o := w.run("verify", "source.yaml", "--manifests", "committed"); o.code != exitNo || !strings.Contains(o.stdout, ": 1 changed (") {
				t.Errorf("exit code %d:\n%s%s", o.code, o.stdout, o.stderr)
			}
		})
	}
}

func TestInputPastTheLimitsIsRefused(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	w.write("large.yaml", "")
	w.check(os.Truncate(w.path("large.yaml"), manifest.MaxSize+1))
	w.write("deep.yaml", "a: "+strings.Repeat("[", manifest.MaxDepth+1)+strings.Repeat("]", manifest.MaxDepth+1))
	w.write("app/kustomization.yaml", "resources: [../deep.yaml]")

	file, err := os.Create(w.path("bomb.tgz"))
	w.check(err)
	zip, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	w.check(err)
	archive := tar.NewWriter(zip)
	w.check(archive.WriteHeader(&tar.Header{Name: "bomb/values.yaml", Size: manifest.MaxSize + 1}))
	// The header alone must be enough.
	_, err = archive.Write(make([]byte, 1<<20))
	w.check(err)
	w.check(zip.Close())
	w.check(file.Close())

	for target, want := range map[string]string{"large.yaml": "256 MiB", "deep.yaml": "1000 levels", "app": "1000 levels", "bomb.tgz": "larger than the maximum"} {
		if o := w.run("build", target); o.code != exitFailed || o.stdout != "" || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: exit code %d:\n%s", target, o.code, o.stderr)
		}
	}
}
