package git

import (
	"bytes"
	"context"
	"path/filepath"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Edit is a line that a change has added, or the place of one that it has removed.
type Edit struct {
	// Path is absolute, and Line counts in the file as it is now.
	Path string
	Line int
	Text string
}

// Edits returns how the files that Git tracks, and that still exist, differ from a commit.
func (r Repo) Edits(ctx context.Context, commit string) ([]Edit, error) {
	patch, err := r.output(ctx, "diff", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative",
		"--src-prefix=a/", "--dst-prefix=b/", "--ignore-submodules", "--diff-filter=d", commit, "--")
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	var edits []Edit
	for _, file := range files {
		for _, hunk := range file.TextFragments {
			edits = append(edits, editsIn(filepath.Join(r.Top, file.NewName), hunk)...)
		}
	}
	return edits, err
}

func editsIn(path string, hunk *gitdiff.TextFragment) []Edit {
	var edits []Edit
	line := max(1, int(hunk.NewPosition))
	for _, changed := range hunk.Lines {
		edits = append(edits, Edit{Path: path, Line: line, Text: changed.Line})
		if changed.Op == gitdiff.OpAdd {
			line++
		}
	}
	return edits
}
