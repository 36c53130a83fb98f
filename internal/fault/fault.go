// Package fault builds the errors that users read: a cause, the file it lies
// in, and the fix.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Error is a failure with what the user needs to repair it.
type Error struct {
	err  error
	fix  string
	file string
	line int
	// wording holds the fixed text of the message and the fix.
	wording string
	// kind is the sentinel that errors.Is finds, or nil.
	kind error
}

// Errorf returns an Error whose cause is formatted as by fmt.Errorf.
func Errorf(format string, args ...any) *Error {
	return &Error{err: fmt.Errorf(format, args...), wording: format}
}

// WithFix says what the user should do.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.fix, e.wording = fmt.Sprintf(format, args...), e.wording+" "+format
	return e
}

// At records where the fault lies, for annotations. It adds nothing to the
// message. A line of 0 means the whole file.
func (e *Error) At(file string, line int) *Error {
	e.file, e.line = file, line
	return e
}

// OfKind makes errors.Is find a sentinel error in e. It adds nothing to the message.
func (e *Error) OfKind(kind error) *Error {
	e.kind = kind
	return e
}

// Is reports whether target is the error's kind.
func (e *Error) Is(target error) bool { return e.kind != nil && errors.Is(e.kind, target) }

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// Fix returns the advice of this error alone.
func (e *Error) Fix() string { return e.fix }

// Fix returns the advice nearest to the root cause of err, which knows most
// about it, or "" if there is none.
func Fix(err error) string {
	// Any write can meet a full disk, and the usual advice about its path would mislead.
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return "the disk is full: free some space, or put the output, TMPDIR and --cache-dir on another disk"
	}
	fix := ""
	for ; err != nil; err = errors.Unwrap(err) {
		if e, ok := err.(interface{ Fix() string }); ok && e.Fix() != "" {
			fix = e.Fix()
		}
	}
	return fix
}

// Position returns the file and line nearest to the root cause of err.
func Position(err error) (file string, line int) {
	for ; err != nil; err = errors.Unwrap(err) {
		if e, ok := err.(*Error); ok && e.file != "" { //nolint:errorlint // Each link of the chain is visited.
			file = e.file
			line = e.line
		}
	}
	return file, line
}

// Wording returns the parts of an error and its fix that do not come from any input.
func Wording(err error) string {
	wording := ""
	for ; err != nil; err = errors.Unwrap(err) {
		if e, ok := err.(*Error); ok { //nolint:errorlint // Each link of the chain is visited.
			wording += e.wording + " "
		}
	}
	return wording
}

// Rewrite returns err with its message and fix passed through edit. The result
// answers errors.Is as err does, but does not wrap it, so the text that edit removed cannot be reached.
func Rewrite(err error, edit func(string) string) error {
	if err == nil {
		return nil
	}
	file, line := Position(err)
	return &Error{
		err: errors.New(edit(err.Error())), fix: edit(Fix(err)), file: file, line: line, kind: err,
		wording: Wording(err),
	}
}

// Bare strips the operation and absolute path from a file system error, for a
// message that names the file in the user's own terms.
func Bare(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
