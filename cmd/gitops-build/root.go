package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/pipeline"
	"gitops-build/internal/report"
	"gitops-build/internal/version"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gitops-build",
		Short: "Render, check and publish Kubernetes configuration for Flux",
		Long: `Render kustomizations, Helm charts and exec plugins, check the result against
what is committed, and publish it as an OCI artifact for Flux.

A TARGET is a name from gitops-build.yaml, else a path (./x forces a path): a
kustomization, a chart, or plain manifests. With none, every target of the
config is meant, else the working folder.

Exit codes: 0 fine; 1 the answer is no (drift, changes, a blocking finding, a
bad signature); 2 could not run.`,
		Version:       version.Program(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	root.PersistentPreRunE = a.start
	root.PersistentFlags().BoolVarP(&a.verbose, "verbose", "v", false, "print notes too")
	root.AddCommand(
		a.buildCommand(), a.verifyCommand(), a.diffCommand(), a.pushCommand(), a.pullCommand(), a.promoteCommand(), a.historyCommand(), a.fluxCommand(),
		a.postRenderCommand(), a.lockCommand(), a.generateCommand(), a.listCommand(), a.initCommand(), a.versionCommand(), a.actionCommand(),
	)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fault.Errorf("%s", httpclient.Redact(strings.TrimSpace(err.Error()))).WithFix("see %s --help", cmd.CommandPath())
}

// execute runs one command line, and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	a.args = args
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	// A failure must replace the last run's report wherever that is shown.
	if out := a.reporters[cmd]; out != nil && a.started && err != nil && !errors.As(err, new(exitCode)) {
		err = out.report(ctx, report.Run{Command: report.Command(cmd.Name()), Err: err}, false)
	}
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if fault.Fix(err) == "" && !a.started {
		err = usageError(cmd, err)
	}
	a.log(report.Run{Err: err})
	if errors.Is(err, pipeline.ErrUnsigned) {
		return exitNo
	}
	return exitFailed
}
