// Package git asks the git program about a repository. Only Deepen changes one.
package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// Repo is a repository with a work tree.
type Repo struct {
	// Top is the top of the work tree.
	Top string
	env []string
}

// run returns what a git command prints, without the last line end.
func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	// In a Git hook these would point every command at the hook's repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Dir, cmd.Env = r.Top, slices.Concat(cmd.Env, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, r.env)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// A helper such as ssh may outlive git, and keep its output open.
	cmd.WaitDelay = 2 * time.Second
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSuffix(stdout.String(), "\n"), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fault.Errorf("this needs git, which is not on PATH: %w", exec.ErrNotFound).WithFix("install git")
	}
	return "", fault.Errorf("git failed: %s", httpclient.Redact(strings.TrimSpace(stderr.String()))).WithFix("mend what git reports")
}

// ask is run for a question to which a failure is just "no".
func (r Repo) ask(ctx context.Context, args ...string) string {
	answer, _ := r.run(ctx, args...)
	return answer
}

func splitNul(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == 0 })
}
