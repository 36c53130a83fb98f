package fault

import "errors"

// The kinds of error that say nothing about whether a repository's files are right.
var (
	// ErrOffline is a download that --offline forbids.
	ErrOffline = errors.New("offline")
	// ErrNotFound is a download that the server does not have.
	ErrNotFound = errors.New("not found")
	// ErrEnvironment is anything else that this machine lacks, such as a program, credentials or the network.
	ErrEnvironment = errors.New("environment")
	// ErrUsage is a mistake in a target's settings, and not in its files.
	ErrUsage = errors.New("usage")
)

// IsUnavailable reports whether an input could not be had here, so that another run may succeed with the same files.
func IsUnavailable(err error) bool {
	return errors.Is(err, ErrOffline) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrEnvironment)
}

// Mark gives an error a kind, and keeps its message. It returns nil for nil.
func Mark(err, kind error) error {
	if err == nil {
		return nil
	}
	return Errorf("%w", err).OfKind(kind)
}

// List is several failures, each of which a report shows by itself. In any other use, it stands for the first.
type List []error

func (l List) Error() string { return l[0].Error() }
func (l List) Unwrap() error { return l[0] }
