package git

import (
	"bytes"
	"errors"
)

// Cause is why a checkout lacks something.
type Cause int

// The causes of a Gap.
const (
	// Submodule is a submodule that is not checked out.
	Submodule Cause = iota
	// SubmoduleCommit is a submodule of an exported commit, at a commit of its own that the clone lacks.
	SubmoduleCommit
	Sparse
	LFS
	// Dangling is a symlink whose target does not exist, and Forbidden a path that this user may not read.
	Dangling
	Forbidden
)

// Gap is the error for something that Git has and a checkout lacks. It is not
// fs.ErrNotExist, since a render that went on without it would be incomplete.
type Gap struct {
	Cause Cause
	// Name is the path from the top of its repository.
	Name string
}

func (g Gap) Error() string {
	switch g.Cause {
	case Submodule:
		return "the submodule " + g.Name + " is not checked out"
	case SubmoduleCommit:
		return "this clone lacks the earlier commit of the submodule " + g.Name
	case Sparse:
		return g.Name + " is outside the sparse checkout"
	case Dangling:
		return g.Name + " is a symlink whose target does not exist"
	case Forbidden:
		return g.Name + " cannot be read"
	}
	return g.Name + " is a Git LFS pointer, and not the file itself"
}

// Fix says how to complete the checkout.
func (g Gap) Fix() string {
	switch g.Cause {
	case Submodule:
		return "run git submodule update --init --recursive, or give actions/checkout `submodules: recursive`"
	case SubmoduleCommit:
		return "run git fetch --unshallow in the submodule; if this change removes it, compare with the published artifact, using --base oci://…"
	case Sparse:
		return "add it with git sparse-checkout add, or to `sparse-checkout` of actions/checkout"
	case Dangling:
		return "correct the symlink, or delete it"
	case Forbidden:
		return "correct its permissions"
	}
	return "run git lfs pull, or give actions/checkout `lfs: true`"
}

var errGap = errors.New("the checkout is incomplete")

// Is lets IsGap know a Gap even after its message has been masked.
func (Gap) Is(target error) bool { return errors.Is(target, errGap) }

// IsGap reports whether err comes from a Gap.
func IsGap(err error) bool { return errors.Is(err, errGap) }

const (
	pointerStart = "version https://git-lfs.github.com/spec/v1"
	// maxPointerSize is the limit in the specification of Git LFS.
	maxPointerSize = 1024
)

// IsPointer reports whether a file holds a Git LFS pointer in place of its content.
func IsPointer(data []byte) bool {
	return len(data) < maxPointerSize && bytes.HasPrefix(data, []byte(pointerStart)) && bytes.Contains(data, []byte("\noid sha256:"))
}
