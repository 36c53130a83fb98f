package check

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
)

func init() { register("cycles", Units, dependencyCycles, finding.DependencyCycle) }

// dependencyCycles reports each cycle of dependsOn, at the first of its units.
func dependencyCycles(p *Pass) error {
	var path []*cluster.Unit
	isOnPath := map[*cluster.Unit]bool{}
	isDone := map[*cluster.Unit]bool{}
	var visit func(unit *cluster.Unit)
	visit = func(unit *cluster.Unit) {
		switch {
		case unit == nil || isDone[unit]:
			return
		case isOnPath[unit]:
			cycle := path[slices.Index(path, unit):]
			// The unit through which a cycle is entered may change while the cycle stays.
			first := slices.Index(cycle, slices.MinFunc(cycle, func(a, b *cluster.Unit) int {
				return slices.Index(p.After.Units, a) - slices.Index(p.After.Units, b)
			}))
			p.Report(cycleThrough(slices.Concat(cycle[first:], cycle[:first])))
			return
		}
		path = append(path, unit)
		isOnPath[unit] = true
		for _, dependency := range unit.DependsOn {
			visit(p.After.Unit(dependency.ID))
		}
		path = path[:len(path)-1]
		isDone[unit] = true
	}
	for _, unit := range p.After.Units {
		visit(unit)
	}
	return nil
}

func cycleThrough(units []*cluster.Unit) finding.Finding {
	var steps strings.Builder
	for _, unit := range units {
		steps.WriteString(unit.Name + " -> ")
	}
	return aboutUnit(units[0], finding.DependencyCycle,
		"never reconciles, since dependsOn forms a cycle: %s", steps.String()+units[0].Name).
		WithFix("remove one of these dependencies")
}
