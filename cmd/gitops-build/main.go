// Command gitops-build renders Kubernetes configuration, checks it against what
// is committed, and publishes it as an OCI artifact for Flux.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"gitops-build/internal/ci"
	"gitops-build/internal/gctune"
	"gitops-build/internal/git"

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
	a := newApp(os.Stdout, os.Stderr)
	setProcessGlobals()
	return a.execute(ctx, args)
}

// setProcessGlobals sets the process-wide settings that libraries read.
func setProcessGlobals() {
	// Templates print dates in the local zone, which must not show in a digest.
	time.Local = time.UTC
	// Kustomize and sops log values, which may be secret. The chart package takes what Helm logs.
	logging.SetLevel(logrus.PanicLevel)
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = null
	}
	// In a container job the checkout belongs to another user, and git would refuse it.
	if workspace := ci.Workspace(); workspace != "" {
		git.Trust(workspace)
	}
	gctune.Start()
}
