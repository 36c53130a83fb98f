package pipeline

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"gitops-build/internal/accepted"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
	"gitops-build/internal/verify"
)

// Accept writes the present differences of every target to its file of accepted ones, or writes none.
func (p *Pipeline) Accept(ctx context.Context) report.Run {
	err := p.refusePlaceholders("--accept")
	if !slices.ContainsFunc(p.project.Targets, func(t config.Target) bool { return t.Accepted != "" }) {
		err = fault.Errorf("--accept has no file to write").WithFix("name one with --accepted, or with accepted in %s", config.FileName)
	}
	if err != nil {
		return report.Run{Command: report.Verify, Err: err}
	}
	run, known := p.verify(ctx, true)
	if run.HeldBack = run.Failed() || run.Blocked(); run.HeldBack {
		return run
	}
	files := map[string][]byte{}
	for i, file := range known {
		if file == nil {
			continue
		}
		if files[p.project.Targets[i].Accepted], run.Err = file.YAML(); run.Err != nil {
			return run
		}
	}
	run.Err = manifestdir.WriteFiles(p.request.Dir, files)
	for i, file := range known {
		if file != nil && run.Err == nil {
			run.Targets[i].AcceptedTo = disk.Rel(p.request.Dir, p.project.Targets[i].Accepted)
		}
	}
	return run
}

// compareAccepting compares a target with its manifests, and leaves out the differences that its file accepts.
func (p *Pipeline) compareAccepting(r *rendered, committed *render.Result, acceptsAll bool) (*accepted.File, error) {
	t, files := r.target, p.renderer.Reader(r.target)
	name := files.Name(t.Accepted)
	data, err := files.ReadFile(t.Accepted)
	switch isNew := errors.Is(err, fs.ErrNotExist); {
	case isNew && !acceptsAll:
		return nil, fault.Errorf("%s does not exist", name).At(t.File, t.Line).WithFix("correct the path, or create it with verify --accept")
	case err != nil && !isNew:
		return nil, err
	case len(bytes.TrimSpace(manifest.UTF8(data))) == 0:
		data = nil
	}
	file, err := accepted.Parse(name, data)
	if err != nil {
		return nil, err
	}
	err = p.compareCommitted(r, committed, func(d verify.Difference) bool { return file.Accepts(d) || acceptsAll })
	for _, entry := range file.Unused() {
		// Without its key, a secret's difference is not seen.
		if !acceptsAll && (!p.NoDecrypt || entry.Digest == "") {
			r.report(finding.New(finding.AcceptedUnused, "%s:%d: the accepted difference in %s no longer applies", name, entry.Line(), entry).
				At(name, entry.Line()).WithFix("remove it, or run verify --accept"))
		}
	}
	return file, err
}
