package chart

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"

	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// onDisk is a local chart with the record of its reading.
type onDisk struct {
	chart  *Chart
	record *workspace.Reader
}

// Local loads the chart in a directory or archive, and gets the dependencies that
// it lacks.
func (s *Source) Local(ctx context.Context, r *workspace.Reader, at string) (*Chart, error) {
	return s.local(ctx, r, at, nil)
}

func (s *Source) local(ctx context.Context, r *workspace.Reader, at string, parents []string) (*Chart, error) {
	kind, resolved, err := r.Stat(at)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(parents, resolved):
		return nil, fault.Errorf("the chart %s depends on itself", r.Name(at)).WithFix("remove one of the file:// dependencies")
	}
	read, err := s.locals.Do(r.ScopeKey(at)+"\x00"+at, func() (onDisk, error) {
		record := r.Fork()
		c, err := s.readChart(record, at, kind)
		return onDisk{chart: c, record: record}, err
	})
	r.MergeInputs(read.record)
	if err != nil || kind != workspace.Dir {
		return read.chart, err
	}
	c := *read.chart
	err = s.fetchDependencies(ctx, r, &c, resolved, append(slices.Clip(parents), resolved))
	return &c, err
}

func (s *Source) readChart(r *workspace.Reader, at string, kind workspace.Kind) (*Chart, error) {
	if kind != workspace.Dir {
		archive, err := r.ReadFile(at)
		if err != nil {
			return nil, err
		}
		return fromArchive(r.Name(at), archive)
	}
	rules, err := ignoreRules(r, at)
	if err != nil {
		return nil, err
	}
	w := folderWalk{reader: r, rules: rules}
	if err := w.walk(at, "", nil); err != nil {
		return nil, err
	}
	digest := digestOf(w.files)
	// The base most often has the same chart.
	loaded, err := s.directories.Do(digest+r.Name(at), func() (*Chart, error) {
		return new(unpacking).load(r.Name(at), w.files)
	})
	if err != nil {
		return nil, err
	}
	c := *loaded
	c.Digest = digest
	c.Folder = r.Name(at)
	c.absent = w.absent
	return &c, nil
}

func ignoreRules(r *workspace.Reader, dir string) (*ignore.Rules, error) {
	file := filepath.Join(dir, ignore.HelmIgnore)
	data, err := r.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, fault.Errorf("%s: %w", r.Name(file), err).At(r.Name(file), 0).WithFix("correct the pattern")
	}
	rules.AddDefaults()
	return rules, nil
}

// folderWalk reads a chart's directory as Helm does, but through a Reader.
type folderWalk struct {
	reader *workspace.Reader
	rules  *ignore.Rules
	files  []*loader.BufferedFile
	absent []absentFile
	size   int
}

func (w *folderWalk) walk(dir, prefix string, parents []string) error {
	names, err := w.reader.List(dir)
	if err != nil {
		return err
	}
	for _, base := range names {
		at, name := filepath.Join(dir, base), path.Join(prefix, base)
		// What is ignored either way may be a link that leads anywhere.
		if w.rules.Ignore(name, entryInfo{isDir: false}) && w.rules.Ignore(name, entryInfo{isDir: true}) {
			continue
		}
		kind, resolved, err := w.reader.Stat(at)
		switch {
		case err != nil:
		case w.rules.Ignore(name, entryInfo{isDir: kind == workspace.Dir}):
		case kind == workspace.Missing && name != "Chart.yaml" && w.reader.IsHidden(at):
		case kind != workspace.Dir:
			err = w.add(at, name)
		case slices.Contains(parents, resolved):
			err = fault.Errorf("the symlink %s leads back to a directory above it", w.reader.Name(at)).WithFix("remove it, or list it in .helmignore")
		default:
			err = w.walk(at, name, append(parents, resolved))
		}
		if git.IsGap(err) && !isAlwaysUsed(name) {
			w.absent = append(w.absent, absentFile{name: name, cause: err})
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *folderWalk) add(at, name string) error {
	data, err := w.reader.ReadFile(at)
	if err != nil {
		return err
	}
	if name == "values.yaml" {
		if err := (manifest.Document{File: w.reader.Name(at), Line: 1, Text: data}).CheckNoBreakSpaces(); err != nil {
			return err
		}
	}
	if w.size += len(data); w.size > manifest.MaxSize {
		return fault.Errorf("with %s the chart is larger than the limit of 256 MiB", w.reader.Name(at)).WithFix("list what is not needed in .helmignore")
	}
	w.files = append(w.files, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\uFEFF"))})
	return nil
}

// entryInfo tells ignore.Rules the one thing that it asks about a file.
type entryInfo struct {
	fs.FileInfo
	isDir bool
}

func (e entryInfo) IsDir() bool { return e.isDir }
