package pipeline

import (
	"slices"

	"gitops-build/internal/report"
)

// List names the targets that are selected, without rendering them.
func (s *Session) List() report.Run {
	r := s.start(commandList)
	r.targets = slices.DeleteFunc(r.targets, func(t *targetRun) bool { return t.outcome.Skipped })
	s.noteUnchecked(r, s.selection)
	return r.report()
}
