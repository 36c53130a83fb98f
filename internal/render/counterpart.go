package render

import (
	"sync"

	"gitops-build/internal/manifest"
)

// Counterpart joins the two renders of a diff, so that neither expands a HelmRelease whose inputs are the same in both.
// The two must run at the same time.
type Counterpart struct {
	own, other *releaseInputs
}

// releaseInputs holds a digest of each HelmRelease's inputs, once known is closed.
type releaseInputs struct {
	once    sync.Once
	known   chan struct{}
	digests map[manifest.ID]string
}

// NewCounterparts returns one Counterpart for each side of a diff.
func NewCounterparts() (before, after *Counterpart) {
	a, b := &releaseInputs{known: make(chan struct{})}, &releaseInputs{known: make(chan struct{})}
	return &Counterpart{a, b}, &Counterpart{b, a}
}

// tell gives the other side our digests. Only the first call counts.
func (c *Counterpart) tell(digests func() map[manifest.ID]string) {
	c.own.once.Do(func() {
		defer close(c.own.known)
		c.own.digests = digests()
	})
}

// Close keeps the other side from waiting for a render that has ended. c may be nil.
func (c *Counterpart) Close() {
	if c != nil {
		c.tell(func() map[manifest.ID]string { return nil })
	}
}

// unchanged returns the HelmReleases whose inputs are the same on the other side.
func (c *Counterpart) unchanged(digests func() map[manifest.ID]string) map[manifest.ID]bool {
	c.tell(digests)
	<-c.other.known
	same := map[manifest.ID]bool{}
	for id, digest := range c.own.digests {
		same[id] = digest != "" && digest == c.other.digests[id]
	}
	return same
}
