// Command gitops-build renders Kubernetes configuration, checks it against what
// is committed, and publishes it as an OCI artifact for Flux.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"gitops-build/internal/gctune"
	"gitops-build/internal/host"

	"github.com/getsops/sops/v3/logging"
	"github.com/sirupsen/logrus"
)

// The exit codes.
const (
	exitOK = 0
	// exitNo means that a check failed: drift, changes, a blocking finding, a bad signature.
	exitNo = 1
	// exitFailed means that the command could not run.
	exitFailed = 2
)

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a template that never returns.
	context.AfterFunc(ctx, stop)
	stderr := os.Stderr
	setProcessGlobals()
	// Kustomize logs values, which may be secret.
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = null
	}
	return execute(ctx, host.Process(), args, os.Stdout, stderr)
}

// execute runs one command line, and returns its exit code. It takes nothing from the process but what it is given.
func execute(ctx context.Context, h host.Host, args []string, stdout, stderr io.Writer) int {
	return newApp(h, stdout, stderr).execute(ctx, args)
}

// setProcessGlobals sets the process-wide settings that libraries read.
func setProcessGlobals() {
	// Templates print dates in the local zone, which must not show in a digest.
	time.Local = time.UTC
	// sops logs values, which may be secret. The chart package takes what Helm logs.
	logging.SetLevel(logrus.PanicLevel)
	gctune.Start()
}
