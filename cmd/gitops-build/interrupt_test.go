//go:build unix

package main

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"gitops-build/internal/testkit"
)

func TestInterruptStopsPluginsAndWritesNothing(t *testing.T) {
	t.Parallel()
	w := newSandbox(t)
	w.copy("examples/exec-plugin", ".")
	w.write("regions.sh", "#!/bin/sh\nexec 3>alive\nsleep 600 &\nwait\n")
	w.write("out.yaml", "untouched")
	w.check(syscall.Mkfifo(w.path("alive"), 0o666))
	temp := t.TempDir()
	w.env = append(w.env, "TMPDIR="+temp)

	cmd := w.command(testkit.Program, "build", "-o", "out.yaml")
	w.check(cmd.Start())
	// The pipe opens once the plugin runs, and ends once it and its child are gone.
	alive, err := os.Open(w.path("alive"))
	w.check(err)
	defer alive.Close()
	w.check(cmd.Process.Signal(os.Interrupt))
	closed := make(chan error, 1)
	go func() {
		_, err := io.Copy(io.Discard, alive)
		closed <- err
	}()
	select {
	case err := <-closed:
		w.check(err)
	case <-time.After(time.Minute):
		t.Fatal("the plugin or its child is still running")
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailed || w.read("out.yaml") != "untouched" {
		t.Errorf("exit code %d, and out.yaml holds %q", cmd.ProcessState.ExitCode(), w.read("out.yaml"))
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}
