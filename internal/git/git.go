// Package git asks the git program about a repository, and knows what a checkout lacks.
// It may fetch objects, but never changes a work tree, an index or a branch.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
)

// Repo is a repository with a work tree.
type Repo struct {
	// Top is the top of the work tree.
	Top string
	// config holds settings as NAME=VALUE.
	config []string
	env    []string
	stdin  string
}

// Top returns the top of the Git repository that holds path, or "".
func Top(path string) string {
	for dir := path; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

type trustKey struct{}

// Trust returns a context in which git accepts the repositories in a directory, whoever owns them.
func Trust(ctx context.Context, dir string) context.Context {
	return context.WithValue(ctx, trustKey{}, disk.Real(dir))
}

// run returns what a git command prints, without the last line end.
func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	output, err := r.output(ctx, args...)
	return strings.TrimSuffix(string(output), "\n"), err
}

func (r Repo) output(ctx context.Context, args ...string) ([]byte, error) {
	trusted, _ := ctx.Value(trustKey{}).(string)
	if trusted != "" && r.Top != "" && disk.Within(trusted, r.Top) {
		args = append([]string{"-c", "safe.directory=" + filepath.ToSlash(r.Top)}, args...)
	}
	for _, setting := range r.config {
		args = append([]string{"-c", setting}, args...)
	}
	cmd := exec.CommandContext(ctx, "git", args...)
	// In a Git hook these would point every command at the hook's repository.
	cmd.Env = slices.DeleteFunc(host.From(ctx).Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = slices.Concat(cmd.Env, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, r.env)
	cmd.Dir = cmp.Or(r.Top, host.From(ctx).Dir)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(r.stdin), &stdout, &stderr
	// A helper such as ssh may outlive git, and keep its output open.
	cmd.WaitDelay = 2 * time.Second
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fault.Errorf("this needs git, which is not on PATH: %w", exec.ErrNotFound).WithFix("install git")
	}
	return nil, fault.Errorf("git failed: %s", httpclient.Redact(strings.TrimSpace(stderr.String()))).WithFix("correct what git reports")
}

// ask is run for a question to which a failure is just "no".
func (r Repo) ask(ctx context.Context, args ...string) string {
	answer, _ := r.run(ctx, args...)
	return answer
}

func splitNul(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == 0 })
}
