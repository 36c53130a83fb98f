// Package host describes what a run takes from the process that it runs in: the working directory, the environment,
// standard input and the clock. A test passes its own, and so runs many commands at once in one process.
//
// The Host travels in the context, because libraries call back into our code with nothing else.
package host

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Host is the surroundings of one run.
type Host struct {
	// Dir is the working directory, or "" for that of the process.
	Dir string
	// TempDir is the directory for temporary files, or "" for that of the process.
	TempDir string
	// Getenv and Environ read the environment, as the functions of package os do.
	Getenv  func(name string) string
	Environ func() []string
	Stdin   io.Reader
	Now     func() time.Time
	// Backoff is how long to wait before the first retry of a request. Each later retry waits longer.
	Backoff time.Duration
	// Patience is how long a server may send and take nothing before a request is first tried again.
	Patience time.Duration
}

// Process returns the surroundings of this process.
func Process() Host {
	return Host{
		Getenv: os.Getenv, Environ: os.Environ, Stdin: os.Stdin, Now: time.Now,
		Backoff: 200 * time.Millisecond, Patience: 15 * time.Second,
	}
}

// WithEnv returns h with another environment, given as KEY=VALUE. The last entry for a key counts.
func (h Host) WithEnv(entries []string) Host {
	values := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	h.Getenv = func(name string) string { return values[name] }
	h.Environ = func() []string { return slices.Clone(entries) }
	return h
}

// Path returns the path by which the process reaches a file that the user has named.
// A final slash is kept, since it asks for a directory.
func (h Host) Path(name string) string {
	if h.Dir == "" || name == "" || filepath.IsAbs(name) {
		return name
	}
	return h.Dir + string(filepath.Separator) + name
}

type contextKey struct{}

// With returns a context that carries h.
func With(ctx context.Context, h Host) context.Context {
	return context.WithValue(ctx, contextKey{}, h)
}

// From returns the Host that ctx carries, or else that of the process.
func From(ctx context.Context) Host {
	if h, ok := ctx.Value(contextKey{}).(Host); ok {
		return h
	}
	return Process()
}
