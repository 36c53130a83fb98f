package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"gitops-build/internal/ci"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/report"
)

// app is what the commands share: the streams, and how to write to them.
type app struct {
	host           host.Host
	stdout, stderr io.Writer
	args           []string
	verbose        bool
	// dir is the working directory. started is true once the command line is understood.
	dir     string
	started bool
	// isAction is true in the action's step, where changes that diff finds are no failure.
	isAction bool
	// edits holds the lines that a check puts its annotations on.
	edits     []git.Edit
	reporters map[*cobra.Command]*reporter
	progress  sync.Mutex
}

func newApp(h host.Host, stdout, stderr io.Writer) *app {
	return &app{host: h, stdout: stdout, stderr: stderr, reporters: map[*cobra.Command]*reporter{}}
}

// exitCode ends a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

func (a *app) start(cmd *cobra.Command, _ []string) error {
	a.started = true
	dir, err := filepath.Abs(a.host.Dir)
	a.dir = disk.Real(dir)
	// An unset variable in a script must not pass for a flag that was left out.
	for _, name := range []string{"output", "key", "base", "changed-since", "config", "kustomize", "creds", "source-creds"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return fault.Errorf("--%s is empty", name).WithFix("give it a value, or leave it out; is a variable unset?")
		}
	}
	return err
}

func (a *app) isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && a.host.Getenv("TERM") != "dumb"
}

func (a *app) style(stream io.Writer) report.Style {
	return report.Style{Color: a.isTerminal(stream) && a.host.Getenv("NO_COLOR") == "", Verbose: a.verbose}
}

// print writes text that may hold anything from a manifest or a plugin.
func (a *app) print(stream io.Writer, text string) error {
	if ci.InGitHubActions(a.host) {
		text = ci.Defuse(text)
	}
	if _, err := io.WriteString(stream, text); err != nil && text != "" {
		return fmt.Errorf("cannot write the output: %w", fault.Bare(err))
	}
	return nil
}

// note tells the user something that is not data.
func (a *app) note(format string, args ...any) {
	_ = a.print(a.stderr, fmt.Sprintf(format, args...)+"\n") // There is nowhere left to report a failure.
}

// log prints a run's errors and findings.
func (a *app) log(run report.Run) {
	_ = a.print(a.stderr, report.Log(run, a.style(a.stderr))) // There is nowhere left to report a failure.
	if ci.InGitHubActions(a.host) {
		fmt.Fprint(a.stderr, ci.Annotations(a.host, run, a.edits))
	}
}

// finish prints a run's errors and findings, and gives its exit code.
func (a *app) finish(run report.Run, answerIsNo bool) error {
	a.log(run)
	switch {
	case run.Failed():
		return exitCode(exitFailed)
	case answerIsNo:
		return exitCode(exitNo)
	}
	return nil
}

// pauseCommands keeps YAML on standard output from acting as workflow commands.
func (a *app) pauseCommands() (resume func()) {
	if !ci.InGitHubActions(a.host) {
		return func() {}
	}
	return ci.Pause(a.stderr)
}

func (a *app) showProgress(done, total int) {
	a.progress.Lock()
	defer a.progress.Unlock()
	if fmt.Fprint(a.stderr, "\r\x1b[K"); done < total {
		fmt.Fprintf(a.stderr, "%d of %d targets done", done, total)
	}
}
