package testkit

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gitops-build/internal/host"
)

// Execute runs one command line of gitops-build in this process, and returns its exit code.
type Execute func(ctx context.Context, h host.Host, args []string, stdout, stderr io.Writer) int

// Outcome is how a command has ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Host returns the surroundings for a command that runs in dir, and retries without waiting long.
func Host(dir string, env []string) host.Host {
	h := host.Process().WithEnv(env)
	h.Dir = dir
	h.TempDir = h.Getenv("TMPDIR")
	h.Stdin = strings.NewReader("")
	h.Backoff = time.Millisecond
	return h
}

// Run runs a command line, and returns what it has printed. It starts a process only if the command needs its own.
func (e Execute) Run(ctx context.Context, h host.Host, args ...string) (Outcome, error) {
	if e == nil || needsOwnProcess(h) {
		return Start(ctx, h, Program, args...)
	}
	giveBack, err := lendProcess(h)
	if err != nil {
		return Outcome{}, err
	}
	var stdout, stderr bytes.Buffer
	code := e(ctx, h, args, &stdout, &stderr)
	return Outcome{Code: code, Stdout: stdout.String(), Stderr: stderr.String()}, giveBack()
}

// gitopsBuild runs the program and checks its exit code. A run that could not go on must say how to repair that.
func (e Execute) gitopsBuild(ts *testscript.TestScript, args []string) {
	got := e.runForScript(ts, args[1:])
	if strconv.Itoa(got.Code) != args[0] {
		ts.Fatalf("exit code %d, want %s", got.Code, args[0])
	}
	if got.Code == 2 && !strings.Contains(got.Stderr, "\n  fix: ") {
		ts.Fatalf("the error has no fix")
	}
	if got.Code == 2 && slices.Contains([]string{"build", "pull", "flux", "post-render"}, args[1]) && got.Stdout != "" {
		ts.Fatalf("a failed run printed objects")
	}
	noises := []string{"accumulating resources", "goroutine ", ".gitops-build-", "internal error", "/.tmp/"}
	for _, noise := range noises {
		if strings.Contains(got.Stderr, noise) {
			ts.Fatalf("the messages hold %q", noise)
		}
	}
}

// runForScript leaves the command's output where the script's next lines look for it.
func (e Execute) runForScript(ts *testscript.TestScript, args []string) Outcome {
	got, err := e.Run(context.Background(), scriptHost(ts), args...)
	ts.Check(err)
	_, outErr := io.WriteString(ts.Stdout(), got.Stdout)
	_, logErr := io.WriteString(ts.Stderr(), got.Stderr)
	ts.Check(errors.Join(outErr, logErr))
	return got
}

// Start runs a program in a process of its own, and waits for it. The program is looked up in the PATH of h.
func Start(ctx context.Context, h host.Host, program string, args ...string) (Outcome, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "env", append([]string{program}, args...)...)
	cmd.Dir = h.Dir
	cmd.Env = h.Environ()
	cmd.Stdin = h.Stdin
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Outcome{}, err
	}
	return Outcome{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}, nil
}

// scriptHost returns a script's directory, environment and standard input.
// testscript gives the last two only to the programs that it starts, so a shell writes them down.
func scriptHost(ts *testscript.TestScript) host.Host {
	dir, err := os.MkdirTemp("", "script-host-")
	ts.Check(err)
	defer os.RemoveAll(dir)
	ts.Check(ts.Exec("/bin/sh", "-c", `/bin/cat >"$0/stdin" && exec /usr/bin/env -0 >"$0/env"`, dir))
	env := strings.TrimSuffix(ts.ReadFile(filepath.Join(dir, "env")), "\x00")
	h := Host(ts.MkAbs("."), strings.Split(env, "\x00"))
	h.Stdin = strings.NewReader(ts.ReadFile(filepath.Join(dir, "stdin")))
	return h
}
