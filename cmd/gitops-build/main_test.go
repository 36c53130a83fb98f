package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/fixture"
)

func TestMain(m *testing.M) {
	testscript.Main(inProcess{m}, map[string]func(){testkit.Program: main})
}

// inProcess prepares this process to run commands, and then runs the tests.
type inProcess struct{ tests *testing.M }

func (p inProcess) Run() int {
	setProcessGlobals()
	home, err := os.MkdirTemp("", "gitops-build-home-")
	if err == nil {
		defer os.RemoveAll(home)
		err = testkit.Isolate(home)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	code := p.tests.Run()
	if stray, _ := os.ReadDir(home); len(stray) > 0 {
		fmt.Println("a command has ignored its host.Host, and written to the directory of the process:", stray)
		return 1
	}
	return code
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testkit.Params(filepath.Join(testkit.Top(), "testdata", "script"), execute))
}

// sandbox is a directory in which a test runs the real command.
type sandbox struct {
	*testing.T
	dir string
	env []string
}

func newSandbox(t *testing.T) sandbox {
	t.Helper()
	return sandbox{T: t, dir: t.TempDir(), env: append(fixture.Environment(t.TempDir()), "PATH="+os.Getenv("PATH"))}
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (w sandbox) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), name, args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

// exec runs a program. gitops-build runs in this process where it can.
func (w sandbox) exec(name string, args ...string) outcome {
	w.Helper()
	if name == testkit.Program {
		return w.run(args...)
	}
	got, err := testkit.Start(w.Context(), testkit.Host(w.dir, w.env), name, args...)
	w.check(err)
	return outcome{got.Code, got.Stdout, got.Stderr}
}

func (w sandbox) run(args ...string) outcome {
	w.Helper()
	got, err := testkit.Execute(execute).Run(w.Context(), testkit.Host(w.dir, w.env), args...)
	w.check(err)
	return outcome{got.Code, got.Stdout, got.Stderr}
}

// must runs a program that has to succeed.
func (w sandbox) must(name string, args ...string) string {
	w.Helper()
	o := w.exec(name, args...)
	if o.code != 0 {
		w.Fatalf("%s %v: exit code %d\n%s%s", name, args, o.code, o.stdout, o.stderr)
	}
	return o.stdout
}

func (w sandbox) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w sandbox) path(name string) string { return filepath.Join(w.dir, name) }

func (w sandbox) write(name, text string) {
	w.Helper()
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	w.check(os.WriteFile(w.path(name), []byte(text), 0o777))
}

func (w sandbox) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.check(err)
	return string(data)
}

// copy takes a directory of this repository.
func (w sandbox) copy(from, to string) {
	w.Helper()
	w.check(os.CopyFS(w.path(to), os.DirFS(filepath.Join(testkit.Top(), from))))
}

func (w sandbox) commit() {
	w.Helper()
	w.must("git", "init", "--quiet", "--initial-branch=main")
	w.must("git", "add", "--all")
	w.must("git", "commit", "--quiet", "--allow-empty", "--message=change")
}
