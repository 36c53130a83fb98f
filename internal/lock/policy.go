package lock

import (
	"sync"

	"gitops-build/internal/fault"
)

// Policy is a lock file, and how a run follows it. The zero value pins nothing.
type Policy struct {
	File *File
	// Err, if not nil, says why a file that exists cannot be read. Nothing is then downloaded.
	Err error
	// IsRequired refuses a download that the file lacks, as --locked does.
	IsRequired bool
	// IsWriting is true for the command that makes the pins. With Update, it asks afresh for those that the file has.
	IsWriting, Update bool
}

// ErrNotPinned returns the error for a download that IsRequired refuses.
func ErrNotPinned() error {
	return fault.Errorf("it is not in %s, which --locked requires", Name).OfKind(fault.ErrUsage).
		WithFix("run gitops-build lock with these targets and flags, and commit the file")
}

// Follow returns the pin that a download must match. It is zero if the newest content is wanted.
func (p Policy) Follow(request Remote) (Remote, error) {
	pin, isPinned := p.File.Remote(request)
	switch {
	case p.Err != nil:
		return Remote{}, p.Err
	case isPinned && !p.Update:
		return pin, nil
	case p.IsRequired && !p.File.PinsOnlyCharts():
		return Remote{}, ErrNotPinned()
	}
	return Remote{}, nil
}

// Record collects what one target has downloaded. It is safe for concurrent use.
type Record struct {
	mu   sync.Mutex
	pins Pins
}

// AddChart notes a chart.
func (r *Record) AddChart(c Chart) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pins.Charts = append(r.pins.Charts, c)
}

// AddRemote notes a file or a repository.
func (r *Record) AddRemote(remote Remote) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pins.Remotes = append(r.pins.Remotes, remote)
}

// Pins returns what has been noted so far.
func (r *Record) Pins() Pins {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Join(r.pins)
}
