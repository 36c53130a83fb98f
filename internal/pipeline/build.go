package pipeline

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/report"
)

// Destination is where objects go: a file or directory, or without a Path the stream.
type Destination struct {
	Path   string
	Stream io.Writer
}

// output returns where one of the run's targets goes. In a directory that several
// share, each has a directory of its own.
func (p *Pipeline) output(d Destination, t config.Target) manifestdir.Output {
	output := manifestdir.Output{Path: p.request.Locate(d.Path), IsFolder: manifestdir.IsFolder(p.request.Locate(d.Path))}
	if output.IsFolder && (len(p.project.Targets) > 1 || p.project.All && t.File != "") {
		output.Path = filepath.Join(output.Path, t.Name)
	}
	return output
}

// Build renders every target, and writes the objects only if all have rendered.
func (p *Pipeline) Build(ctx context.Context, d Destination) report.Run {
	if err := p.refusePlaceholders("build"); err != nil {
		return report.Run{Command: report.Build, Err: err}
	}
	if err := p.needAllTargets(); err != nil && (d.Path == "" || !manifestdir.IsFolder(p.request.Locate(d.Path))) {
		return report.Run{Command: report.Build, Err: err}
	}
	outputs := make([]manifestdir.Output, len(p.project.Targets))
	for i, t := range p.project.Targets {
		if d.Path == "" {
			continue
		}
		if outputs[i] = p.output(d, t); !disk.Within(filepath.Clean(p.request.Locate(d.Path)), filepath.Clean(outputs[i].Path)) {
			err := fault.Errorf("the name %s would put its directory outside %s", t.Name, d.Path).At(t.File, t.Line).WithFix("give the target a name without ..")
			return report.Run{Command: report.Build, Err: err}
		}
		// Files that are no longer rendered could not be removed there.
		if err := p.request.Checkouts.CheckWhole(disk.Real(outputs[i].Path)); err != nil && outputs[i].IsFolder {
			return report.Run{Command: report.Build, Err: err}
		}
	}
	guard := newSourceGuard(outputs)
	run := p.run(ctx, report.Build, func(ctx context.Context, i int, t config.Target, outcome *report.Target) error {
		r, err := p.render(ctx, report.Build, t, outcome)
		if err != nil {
			return err
		}
		if err := guard.check(r); err != nil {
			return err
		}
		if outputs[i].Set = r.Set; len(t.Recipients) > 0 {
			// What is there only lends its ciphertext, so it need not be readable.
			previous, _ := p.readStored(t, outputs[i].Path)
			outputs[i].Set, err = r.sealToStore(previous)
		}
		return err
	})
	if run.Failed() || StopsBuild(run) {
		return run
	}
	var chosen []manifestdir.Output
	for i, output := range outputs {
		if !run.Targets[i].Skipped {
			chosen = append(chosen, output)
		}
	}
	run.Err = p.write(d, chosen)
	return run
}

// StopsBuild reports whether a finding kept build from writing. Other findings,
// even errors, leave the objects worth looking at.
func StopsBuild(run report.Run) bool {
	return run.HasError(finding.EmptyOutput, finding.PlaintextSecret, finding.SecretUntraced)
}

// write puts the outputs in their directories, or joins them in one file or stream.
func (p *Pipeline) write(d Destination, outputs []manifestdir.Output) error {
	if len(outputs) == 0 || outputs[0].IsFolder {
		return manifestdir.Write(p.request.Dir, outputs...)
	}
	var all manifest.Set
	for _, output := range outputs {
		all = append(all, output.Set...)
	}
	if d.Path == "" {
		return writeStream(d.Stream, all)
	}
	if len(p.untouched) > 0 {
		return fault.Errorf("%s would hold only the targets that changed", d.Path).WithFix("give -o a directory, or drop --changed-since")
	}
	return manifestdir.Write(p.request.Dir, manifestdir.Output{Path: outputs[0].Path, Set: all})
}

func writeStream(stream io.Writer, set manifest.Set) error {
	buffered := bufio.NewWriterSize(stream, 64<<10)
	_, _ = set.WriteTo(buffered) // Flush returns the same error.
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("cannot write the objects: %w", fault.Bare(err))
	}
	return nil
}
