package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gitops-build/internal/ci"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
)

// reporter holds the flags of a command that prints a report.
type reporter struct {
	*app
	cmd     *cobra.Command
	format  format
	maxSize int
	comment bool
}

type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(name string) error {
	if *f = format(name); !slices.Contains([]string{"text", "json", "markdown"}, name) {
		return errors.New("use text, json or markdown")
	}
	return nil
}

func (a *app) bindReport(cmd *cobra.Command) *reporter {
	r := &reporter{app: a, cmd: cmd, format: "text"}
	cmd.Flags().Var(&r.format, "format", "text, json or markdown")
	cmd.Flags().IntVar(&r.maxSize, "max-size", report.CommentLimit, "most `bytes` of a Markdown report")
	cmd.Flags().BoolVar(&r.comment, "comment", false, "on GitHub Actions, keep the report in a pull request comment (needs GITHUB_TOKEN)")
	a.reporters[cmd] = r
	return r
}

// report shows a run everywhere that it is wanted, and gives its exit code.
func (r *reporter) report(ctx context.Context, run report.Run, answerIsNo bool) error {
	var text string
	switch {
	case r.format == "json":
		text = report.JSON(run)
	case run.Err != nil:
	case r.format == "markdown":
		text = report.Markdown(run, r.maxSize)
	default:
		text = report.Text(run, r.style(r.stdout))
	}
	run.Err = cmp.Or(run.Err, r.print(r.stdout, text))
	if ci.InGitHubActions() {
		run.Err = cmp.Or(run.Err, ci.WriteStep(run))
	}
	if r.comment && ci.InGitHubActions() && ctx.Err() == nil {
		// The check's answer stands without its comment.
		if err := ci.Comment(ctx, run, r.commentKey()); err != nil {
			warning := manifest.Finding{Severity: manifest.SeverityWarning, Message: err.Error(), Fix: fault.Fix(err)}
			r.log(report.Run{Targets: []report.Target{{Label: "comment", Findings: manifest.Findings{warning}}}})
		}
	}
	return r.finish(run, answerIsNo)
}

// commentKey is the same for each run of one step. It leaves out the flags that
// may change with the commit.
func (r *reporter) commentKey() string {
	parts := []string{r.cmd.Name(), disk.Rel(disk.Real(os.Getenv("GITHUB_WORKSPACE")), r.dir)}
	for _, name := range []string{"config", "values", "namespace", "release-name", "manifests", "kube-version"} {
		if r.cmd.Flags().Changed(name) {
			parts = append(parts, r.cmd.Flag(name).Value.String())
		}
	}
	return strings.Join(append(parts, r.cmd.Flags().Args()...), "\n")
}
