package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func init() { register("ownership", Units, ownerConflicts, finding.OwnerConflict) }

// ownerConflicts reports the objects that two Kustomizations apply.
// Each takes such an object from the other, and either may prune it.
func ownerConflicts(p *Pass) error {
	units := p.After.UnitsOf(cluster.Kustomization)
	var applied []manifest.Set
	for _, unit := range units {
		applied = append(applied, unit.Applied)
	}
	scopes := manifest.ScopesIn(nil, applied...)
	owners := map[manifest.ID]*cluster.Unit{}
	for _, unit := range units {
		for _, object := range unit.Applied {
			id := scopes.Identity(object.ID)
			switch first := owners[id]; {
			case unit.Policy.IsRemote || cluster.IsOnlyCreated(object):
			case first == nil:
				owners[id] = unit
			default:
				p.Report(finding.New(finding.OwnerConflict,
					"%s is applied by both %s and %s, so they overwrite each other, and either may prune it",
					id, first.ID, unit.ID).
					On(object).About(id).Because(first.Name + " " + unit.Name).WithFix("keep it in one of them"))
			}
		}
	}
	return nil
}
