package baseline

import (
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/sealing"
	"gitops-build/internal/verify"
)

// Compare returns what turns the base's render of a Pair into the work tree's, except for what some rules hide.
func (p Pair) Compare(
	keyring sealing.Keyring, before, after *cluster.Index, ignore []config.Ignore,
) (verify.Comparison, error) {
	from, to, err := p.objectsToCompare(keyring, before.State, after.State)
	if err != nil {
		return verify.Comparison{}, err
	}
	if p.Before.ExpandHelmReleases && p.After.ExpandHelmReleases {
		// A HelmRelease has fields of its own, such as suspend, that none of its objects shows.
		from = slices.Concat(before.Replaced, from)
		to = slices.Concat(after.Replaced, to)
	}
	options := verify.Options{
		Ignore: ignore, ClusterKinds: before.Kinds.ClusterScoped,
		Outlives: reconcile.Outlives(before, after), Unchecked: cluster.LostToGaps(before, after),
	}
	if before.HasPlaceholders && after.HasPlaceholders {
		options.Reencrypted = verify.Reencrypted(after.Unchecked, before.PlaceholderRender, after.PlaceholderRender)
	}
	return verify.Compare(from, to, after.CompareOptions(options, before.Mask)), nil
}

// objectsToCompare adds to the objects who can open them, if that has changed.
func (p Pair) objectsToCompare(keyring sealing.Keyring, before, after *cluster.State) (from, to manifest.Set, _ error) {
	if slices.Equal(p.Before.Recipients, p.After.Recipients) {
		return before.Objects, after.Objects, nil
	}
	earlier := p.Before
	if rules := earlier.SOPSConfig(); rules != "" && disk.IsMissing(rules) {
		// The command line has named a SOPS config that is new.
		earlier = p.After
	}
	from, err := keyring.For(earlier, before).WithRecipients()
	if err != nil {
		return nil, nil, err
	}
	to, err = keyring.For(p.After, after).WithRecipients()
	return from, to, err
}
