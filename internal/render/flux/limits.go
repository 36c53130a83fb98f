package flux

import (
	"errors"
	"sync/atomic"

	"gitops-build/internal/fault"
)

// The limits on one cluster, which docs/performance.md states. They also stop a Kustomization that makes itself again
// under ever new names.
const (
	maxDepth   = 64
	maxUnits   = 20_000
	maxObjects = 200_000
	// maxRounds is far more than a chain of variables and sources needs.
	maxRounds = 12
)

// ErrPastLimit is the kind of each error about those. Flux has no such limits, so nothing is known about the cluster.
var ErrPastLimit = errors.New("past a limit")

// checkDepth refuses the units of one depth before they are built.
func checkDepth(level []*unit, depth int) error {
	if depth <= maxDepth {
		return nil
	}
	first := level[0].definition
	return fault.Errorf("its Kustomizations are nested more than %d deep", maxDepth).OfKind(ErrPastLimit).
		At(first.Origin, first.Line).
		WithFix("look for one in %s that builds its own definition under a new name", first.Origin)
}

// size counts what a cluster holds while its units are built in parallel.
type size struct{ objects, units atomic.Int64 }

// add counts the objects of a unit, and the units that they define.
func (s *size) add(u *unit) {
	s.objects.Add(int64(u.objectCount()))
	for _, draft := range u.objects {
		if kind := draft.ID().GroupKind(); kind == releaseKind || controllers[kind] != nil {
			s.units.Add(1)
		}
	}
}

func (s *size) isExceeded() bool { return s.objects.Load() > maxObjects || s.units.Load() > maxUnits }

func (s *size) check() error {
	var err *fault.Error
	switch {
	case s.objects.Load() > maxObjects:
		err = fault.Errorf("it has more than the limit of %d objects", maxObjects)
	case s.units.Load() > maxUnits:
		err = fault.Errorf("it has more than the limit of %d Kustomizations, HelmReleases and ResourceSets", maxUnits)
	default:
		return nil
	}
	return err.OfKind(ErrPastLimit).
		WithFix("split the cluster into several targets, or look for a template or a Kustomization that repeats itself")
}

func errEndless() error {
	return fault.Errorf("its Kustomizations still change each other's settings after the limit of %d rounds",
		maxRounds).OfKind(ErrPastLimit).
		WithFix("look for a Kustomization whose patches add to its own spec, or hide its own directory from it")
}
