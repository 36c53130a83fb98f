package main

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gitops-build/internal/ci"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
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
	cmd.Flags().Var(&r.format, "format", "`format` of the report: text, json or markdown")
	cmd.Flags().IntVar(&r.maxSize, "max-size", report.CommentLimit, "maximum size of a Markdown report, in `bytes`")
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
	if ci.InGitHubActions(r.host) {
		run.Err = cmp.Or(run.Err, ci.WriteStep(r.host, run))
	}
	if r.comment && ci.InGitHubActions(r.host) && ctx.Err() == nil {
		// The check's answer stands without its comment.
		if err := ci.Comment(ctx, run, r.commentKey()); err != nil {
			warning := finding.Finding{Severity: finding.Warning, Message: err.Error(), Fix: fault.Fix(err)}
			r.log(report.Run{Targets: []report.Target{{Label: "comment", Findings: finding.List{warning}}}})
		}
	}
	code := r.finish(run, answerIsNo)
	if r.format == "text" {
		return cmp.Or(r.print(r.stdout, report.Answer(run, r.style(r.stdout))), code)
	}
	return code
}

// commitOrRun matches what changes from one run of a step to the next: a commit, a digest or a run's number.
var commitOrRun = regexp.MustCompile(`[0-9a-f]{7,}`)

var flagsOutsideCommentKey = []string{"comment", "format", "max-size", "verbose", "jobs", "cache-dir", "no-cache", "creds", "source-creds"}

// commentKey is the same for each run of one step, and differs between steps whose flags would give another report.
func (r *reporter) commentKey() string {
	parts := []string{r.cmd.Name(), disk.Rel(disk.Real(cmp.Or(ci.Workspace(r.host), r.dir)), r.dir)}
	given := pflag.NewFlagSet("", pflag.ContinueOnError)
	given.AddFlagSet(r.cmd.Flags())
	// The command has parsed the same arguments, so this cannot fail.
	_ = given.ParseAll(r.args, func(flag *pflag.Flag, value string) error {
		if !slices.Contains(flagsOutsideCommentKey, flag.Name) {
			parts = append(parts, flag.Name+"="+commitOrRun.ReplaceAllString(value, ""))
		}
		return nil
	})
	return strings.Join(append(parts, r.cmd.Flags().Args()...), "\n")
}
