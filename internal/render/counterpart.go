package render

import (
	"sync"

	"gitops-build/internal/manifest"
)

// Counterpart joins the two renders of a cluster's diff, which must run at the same time. The base waits for the
// work tree's directories, since it shares most of them. Then neither expands a HelmRelease whose inputs are the same in both.
// A nil Counterpart waits for nothing.
type Counterpart struct {
	own, other *side
	isBase     bool
}

type side struct {
	// followed is closed once the side has its Kustomizations, and told once digests holds one of each HelmRelease's inputs.
	followed, told         chan struct{}
	followedOnce, toldOnce sync.Once
	digests                map[manifest.ID]string
}

func newSide() *side { return &side{followed: make(chan struct{}), told: make(chan struct{})} }

// NewCounterparts returns one Counterpart for each side of a diff.
func NewCounterparts() (base, workTree *Counterpart) {
	a, b := newSide(), newSide()
	return &Counterpart{own: a, other: b, isBase: true}, &Counterpart{own: b, other: a}
}

func (c *Counterpart) awaitTurn() {
	if c != nil && c.isBase {
		<-c.other.followed
	}
}

func (c *Counterpart) endTurn() {
	if c != nil {
		c.own.followedOnce.Do(func() { close(c.own.followed) })
	}
}

// tell gives the other side our digests. Only the first call counts.
func (c *Counterpart) tell(digests func() map[manifest.ID]string) {
	c.own.toldOnce.Do(func() {
		defer close(c.own.told)
		c.own.digests = digests()
	})
}

// Close keeps the other side from waiting for a render that has ended.
func (c *Counterpart) Close() {
	if c != nil {
		c.endTurn()
		c.tell(func() map[manifest.ID]string { return nil })
	}
}

// unchanged returns the HelmReleases whose inputs are the same on the other side.
func (c *Counterpart) unchanged(digests func() map[manifest.ID]string) map[manifest.ID]bool {
	c.tell(digests)
	<-c.other.told
	same := map[manifest.ID]bool{}
	for id, digest := range c.own.digests {
		same[id] = digest != "" && digest == c.other.digests[id]
	}
	return same
}
