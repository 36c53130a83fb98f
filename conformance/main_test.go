//go:build conformance

// Package conformance compares bin/gitops-build with the real programs that it
// stands in for. Run it with `make conformance CORPUS=DIR`. Tests that need the
// corpus have that word in their names.
package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/fixture"
)

// peers must all be on PATH. helm is Helm 3, helm4 is Helm 4, and kube-apiserver-old is of an earlier minor release.
var peers = []string{
	"kustomize", "helm", "helm4", "flux", "sops", "age-keygen", "cosign", "oras", "docker-registry", "htpasswd", "curl", "tar",
	"etcd", "kube-apiserver", "kube-apiserver-old",
}

var (
	corpus  = os.Getenv("CORPUS")
	program = filepath.Join(testkit.Top(), "bin", testkit.Program)
)

func TestMain(m *testing.M) {
	for _, name := range append(peers, program) {
		if _, err := exec.LookPath(name); err != nil {
			fmt.Fprintf(os.Stderr, "%s is missing; .ci/run shows how to install it\n", name)
			os.Exit(1)
		}
	}
	m.Run()
}

// A comparison with another version than the linked one would prove nothing.
func TestPeersHaveTheLinkedVersions(t *testing.T) {
	linked := must(t, "", program, "version")
	for _, line := range []string{
		"kustomize " + strings.TrimSpace(must(t, "", "kustomize", "version")) + " ",
		"helm " + must(t, "", "helm", "version", "--template", "{{ .Version }}"),
		"Helm 4 " + must(t, "", "helm4", "version", "--template", "{{ .Version }}"),
	} {
		if !strings.Contains(linked, line) {
			t.Errorf("the peer is %s, and gitops-build links:\n%s", line, linked)
		}
	}
}

func needCorpus(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(corpus, "apps")); corpus == "" || err != nil {
		t.Fatal("there is no corpus; run make conformance CORPUS=DIR")
	}
}

func runScripts(t *testing.T, dir string) {
	t.Helper()
	goEnv := strings.Fields(must(t, "", "go", "env", "GOCACHE", "GOMODCACHE", "GOPROXY"))
	params := testkit.Params(dir, nil)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "CORPUS="+corpus, "TOP="+testkit.Top(), "SOPS_DISABLE_VERSION_CHECK=1",
			"GOCACHE="+goEnv[0], "GOMODCACHE="+goEnv[1], "GOPROXY="+goEnv[2], "CGO_ENABLED=0", "ARCH="+runtime.GOARCH,
			"PATH="+filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
		return setup(env)
	}
	params.Cmds["docker-registry"] = startDockerRegistry
	testscript.Run(t, params)
}

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func TestCorpusScripts(t *testing.T) {
	needCorpus(t)
	runScripts(t, "testdata/corpus")
}

// run gives gitops-build no PATH, so that it can lean on no other program.
func run(t *testing.T, dir, name string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	if cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &log; name == program {
		cmd.Env = fixture.Environment(t.TempDir())
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

func must(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	stdout, stderr, code := run(t, dir, name, args...)
	if code != 0 {
		t.Fatalf("%s %v: exit code %d\n%s%s", name, args, code, stdout, stderr)
	}
	return stdout
}

func glob(t *testing.T, want int, patterns ...string) []string {
	t.Helper()
	needCorpus(t)
	var names []string
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(corpus, pattern))
		for _, path := range paths {
			names = append(names, strings.TrimPrefix(path, corpus+"/"))
		}
	}
	if len(names) != want {
		t.Fatalf("the corpus has %d of %v, want %d", len(names), patterns, want)
	}
	return names
}
