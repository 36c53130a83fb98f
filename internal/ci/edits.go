package ci

import (
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/report"
)

// onEdit moves a finding to the edit that is most likely its cause. That is the nearest one in its own file, else
// one in a related file, else one that names what it is about, else one in the nearest directory.
func onEdit(h host.Host, m report.Message, edits []git.Edit) report.Message {
	if m.Code == "" || len(edits) == 0 {
		return m
	}
	path := pathOf(h, m)
	related := pathOf(h, report.Message{Root: m.Root, File: m.RelatedFile})
	mentions := func(edit git.Edit) bool {
		isIn := func(name string) bool { return name != "" && strings.Contains(edit.Text, name) }
		return slices.ContainsFunc(m.Subjects, isIn) || m.File != "" && isIn(filepath.Base(path))
	}
	rank := func(edit git.Edit) []int {
		switch {
		case edit.Path == path && edit.Line >= m.Line:
			// An object's fields follow its first line.
			return []int{0, edit.Line - m.Line}
		case edit.Path == path:
			return []int{1, m.Line - edit.Line}
		case edit.Path == related && mentions(edit):
			return []int{2}
		case edit.Path == related:
			return []int{3}
		case !manifestdir.HasManifestName(edit.Path):
			return []int{6, -sharedLength(edit.Path, path)}
		case mentions(edit):
			return []int{4, -sharedLength(edit.Path, path)}
		}
		return []int{5, -sharedLength(edit.Path, path)}
	}
	best := slices.MinFunc(edits, func(a, b git.Edit) int { return slices.Compare(rank(a), rank(b)) })
	m.File = best.Path
	m.Line = best.Line
	return m
}

// sharedLength returns the length of the start that two paths have in common.
func sharedLength(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
