package git

import (
	"cmp"
	"context"
)

// FileWith returns a tracked file that fits one of some globs and has a line that matches an extended regular
// expression, or "".
func (r Repo) FileWith(ctx context.Context, expression string, globs ...string) string {
	args := []string{"grep", "-z", "--files-with-matches", "--extended-regexp", "-e", expression, "--"}
	args = append(args, globs...)
	return cmp.Or(splitNul(r.ask(ctx, args...))...)
}
