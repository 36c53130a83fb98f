// Package lock is about gitops-build.lock, which ties each download to the content that was reviewed.
package lock

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"regexp"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Name is the name of the lock file.
const Name = "gitops-build.lock"

const formatVersion = 1

// File is the content of a lock file. A nil File stands for no file.
type File struct {
	Version int `yaml:"version"`
	Pins    `yaml:",inline"`
	// These hold the same entries, by their keys.
	chartsByKey  map[string]Chart
	remotesByKey map[string]Remote
}

var (
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
	commitHex = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// IsCommit reports whether a Git ref is the whole hash of a commit, and so needs no pin.
func IsCommit(ref string) bool { return commitHex.MatchString(ref) }

// Read returns nil if there is no file at path.
func Read(path string) (*File, error) {
	data, err := disk.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.Errorf("cannot read %s: %w", Name, fault.Bare(err)).WithFix("check its permissions")
	}
	return parse(data)
}

const damagedFix = "restore it from Git; after a merge conflict, keep the entries of both sides " +
	"and run gitops-build lock"

func parse(data []byte) (*File, error) {
	var f File
	err := yaml.Unmarshal(manifest.UTF8(data), &f)
	switch {
	case f.Version > formatVersion:
		return nil, fault.Errorf("%s has version %d, and this release reads up to %d", Name, f.Version, formatVersion).
			WithFix("upgrade gitops-build")
	case err != nil:
		return nil, manifest.Document{File: Name, Line: 1}.SyntaxError(err).WithFix(damagedFix)
	case f.Version != formatVersion:
		return nil, fault.Errorf("%s lacks `version: 1`", Name).At(Name, 0).WithFix(damagedFix)
	}
	f.chartsByKey = byKey(f.Charts)
	f.remotesByKey = byKey(f.Remotes)
	if err := cmp.Or(checkEntries(f.Charts, f.chartsByKey), checkEntries(f.Remotes, f.remotesByKey)); err != nil {
		return nil, err
	}
	return &f, nil
}

func checkEntries[E entry](entries []E, index map[string]E) error {
	for _, e := range entries {
		if !e.isComplete() {
			return fault.Errorf("%s: the entry for %q is incomplete", Name, e.subject()).At(Name, 0).WithFix(damagedFix)
		}
		if index[e.key()] != e {
			return fault.Errorf("%s has two different entries for %s", Name, e.request()).At(Name, 0).
				WithFix("delete one of them")
		}
	}
	return nil
}

// PinsOnlyCharts reports whether there is no file, or one from a release that pinned nothing but charts.
func (f *File) PinsOnlyCharts() bool { return f == nil || f.Remotes == nil }

// pins returns no pins for no file.
func (f *File) pins() Pins {
	if f == nil {
		return Pins{}
	}
	return f.Pins
}

// write replaces the file at path.
func (f *File) write(path string) error {
	text := bytes.NewBufferString("# Written by `gitops-build lock`. Commit this file.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(f), encoder.Close())
	if err == nil {
		err = disk.Write(path, text)
	}
	if err != nil {
		return fault.Errorf("cannot write %s: %w", Name, fault.Bare(err)).WithFix("check the directory's permissions")
	}
	return nil
}
