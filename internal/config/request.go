package config

import (
	"path/filepath"

	"gitops-build/internal/disk"
	"gitops-build/internal/git"
)

// Request is what a command line asks for.
type Request struct {
	// Dir is the working directory, with its symlinks resolved.
	Dir string
	// File is the config file, or "" to look for one.
	File string
	// Args are names of targets, or paths.
	Args  []string
	Flags *Flags
	// Lenient lets a wildcard match nothing, and an argument name nothing, for a
	// comparison in which the other side may have them.
	Lenient bool

	// Checkouts, if not nil, explains a path that Git has and the checkout lacks.
	Checkouts *git.Checkouts
	// IsForOutput is true if the objects of all targets go to one place, where those of one path would collide.
	IsForOutput bool
	// Discover, if not nil, finds the targets in a directory when no config file lists any.
	Discover func(dir string) ([]StarterEntry, error)
	// PairsMoved compares a target whose directory is renamed with what it was under its old name.
	PairsMoved bool
	// Adjust, if not nil, has the last word on each target.
	Adjust func(Target) Target

	// top stands for the top of the Git repository, and move leads there.
	top  string
	move func(string) string
}

// In returns the same request for a copy of the repository at top, made in dir. A path in another repository
// that lies within that one stays where it is, unless that is a submodule, which the copy has too.
func (r Request) In(top, dir string) Request {
	r.top, r.Lenient = dir, true
	r.move = func(path string) string {
		other := git.Top(path)
		if other != top && other != "" && disk.IsMissing(filepath.Join(dir, disk.Rel(top, other))) {
			return path
		}
		if resolved := disk.Real(filepath.Dir(path)); disk.Within(top, filepath.Join(resolved, filepath.Base(path))) {
			return filepath.Join(dir, disk.Rel(top, filepath.Join(resolved, filepath.Base(path))))
		}
		return path
	}
	return r
}

// Locate returns the absolute path for one on the command line.
func (r Request) Locate(path string) string {
	if path = from(r.Dir)(path); r.move != nil {
		return r.move(filepath.Clean(path))
	}
	return path
}

func (r Request) gitTop(path string) string {
	if r.top != "" && disk.Within(r.top, path) {
		return r.top
	}
	return git.Top(path)
}
