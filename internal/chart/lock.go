package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// LockName is the name of the lock file.
const LockName = "gitops-build.lock"

const lockVersion = 1

// Pin ties a request for a chart to the bytes that answered it.
type Pin struct {
	Repository string `yaml:"repository"`
	Name       string `yaml:"name"`
	// Asked is the version, range, tag or digest that the target gives.
	Asked    string `yaml:"version"`
	Resolved string `yaml:"resolved"`
	// SHA256 is the hash of the archive, in hex.
	SHA256 string `yaml:"sha256"`
	// Manifest is the digest of an OCI chart's manifest, which Flux puts in the
	// chart's version.
	Manifest string `yaml:"manifest,omitempty"`
	// FirstLayer is the media type of that manifest's first layer, if that is not the chart.
	FirstLayer string `yaml:"firstLayer,omitempty"`
}

func (p Pin) key() string { return p.Repository + "\x00" + p.Name + "\x00" + p.Asked }

func (p Pin) digest() string { return "sha256:" + p.SHA256 }

// Lock is the content of a lock file. A nil Lock stands for no file.
type Lock struct {
	Version int   `yaml:"version"`
	Charts  []Pin `yaml:"charts"`
}

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

// ReadLock returns nil if there is no file at path.
func ReadLock(path string) (*Lock, error) {
	data, err := disk.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.Errorf("cannot read %s: %w", LockName, fault.Bare(err)).WithFix("check its permissions")
	}
	return parseLock(data)
}

func parseLock(data []byte) (*Lock, error) {
	const fix = "restore it from Git; after a merge conflict, keep the entries of both sides and run gitops-build lock"
	var lock Lock
	err := yaml.Unmarshal(manifest.UTF8(data), &lock)
	switch {
	case lock.Version > lockVersion:
		return nil, fault.Errorf("%s has version %d, and this release reads up to %d", LockName, lock.Version, lockVersion).WithFix("upgrade gitops-build")
	case err != nil:
		return nil, manifest.Document{File: LockName, Line: 1}.SyntaxError(err).WithFix(fix)
	case lock.Version != lockVersion:
		return nil, fault.Errorf("%s lacks `version: 1`", LockName).At(LockName, 0).WithFix(fix)
	}
	for _, pin := range lock.Charts {
		if pin.Repository == "" || pin.Name == "" || pin.Resolved == "" || !sha256Hex.MatchString(pin.SHA256) {
			return nil, fault.Errorf("%s: the entry for %q is incomplete", LockName, pin.Name).At(LockName, 0).WithFix(fix)
		}
		if first, _ := lock.find(pin); first != pin {
			return nil, fault.Errorf("%s has two different entries for %s %s", LockName, pin.Name, pin.Asked).At(LockName, 0).WithFix("delete one of them")
		}
	}
	return &lock, nil
}

func (l *Lock) find(request Pin) (Pin, bool) {
	if l != nil {
		for _, pin := range l.Charts {
			if pin.key() == request.key() {
				return pin, true
			}
		}
	}
	return Pin{}, false
}

// Has reports whether the lock holds exactly this pin.
func (l *Lock) Has(pin Pin) bool { return l != nil && slices.Contains(l.Charts, pin) }

// Changes describes how the lock differs from an older one.
func (l *Lock) Changes(old *Lock) []string {
	var lines []string
	for _, pin := range l.Charts {
		if was, ok := old.find(pin); !ok {
			lines = append(lines, fmt.Sprintf("pinned %s %s from %s", pin.Name, pin.Resolved, pin.Repository))
		} else if was != pin {
			lines = append(lines, fmt.Sprintf("moved %s from %s to %s", pin.Name, was.Resolved, pin.Resolved))
		}
	}
	for _, pin := range cmp.Or(old, l).Charts {
		if _, ok := l.find(pin); !ok {
			lines = append(lines, fmt.Sprintf("dropped %s %s", pin.Name, pin.Resolved))
		}
	}
	return lines
}

// NewLock returns a lock of pins, sorted. Of two pins for one request, the first wins.
func NewLock(pins []Pin) *Lock {
	pins = slices.Clone(pins)
	slices.SortStableFunc(pins, func(a, b Pin) int { return cmp.Compare(a.key(), b.key()) })
	return &Lock{Version: lockVersion, Charts: slices.CompactFunc(pins, func(a, b Pin) bool { return a.key() == b.key() })}
}

// Write replaces the file at path.
func (l *Lock) Write(path string) error {
	text := bytes.NewBufferString("# Written by `gitops-build lock`. Commit this file.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(l), encoder.Close())
	if err == nil {
		err = disk.Write(path, text)
	}
	if err != nil {
		return fault.Errorf("cannot write %s: %w", LockName, fault.Bare(err)).WithFix("check the directory's permissions")
	}
	return nil
}
