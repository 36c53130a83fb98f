package cluster

import (
	"slices"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// CompareOptions adds to options what the State knows about itself: its unstable and unchecked fields, the scopes
// of its kinds, and its secrets. earlier is the mask of the objects that it is compared with.
func (s *State) CompareOptions(options verify.Options, earlier secret.Mask) verify.Options {
	options.Unstable = s.Unstable
	options.Unchecked = verify.JoinSkipped(s.Unchecked, options.Unchecked)
	options.ClusterKinds = slices.Concat(options.ClusterKinds, s.Kinds.ClusterScoped)
	options.Mask = earlier.Join(s.Mask)
	return options
}

// LostToMissingValues marks the earlier objects that the State may lack only because their HelmRelease lacks values,
// or has failed.
func (s *State) LostToMissingValues(earlier manifest.Set) []verify.SkippedField {
	lacksValues := map[manifest.ID]bool{}
	for _, gap := range s.GapsOf(MissingValues, Failed) {
		lacksValues[gap.Object] = true
	}
	return s.missing(earlier, func(object manifest.Object) bool {
		release, hasRelease := object.HelmRelease()
		return hasRelease && lacksValues[release]
	})
}

// LostToGaps marks the objects of before that after may lack only because of a gap.
// Flux keeps those, or applies others in their place.
func LostToGaps(before, after *Index) []verify.SkippedField {
	if len(after.lacking) == 0 {
		return nil
	}
	earlier := slices.Concat(before.Objects, before.Installed())
	if after.HasFailedRoot() {
		return after.missing(earlier, func(manifest.Object) bool { return true })
	}
	if after.Root().Kind != Kustomization && !after.Settings.InspectsReleases {
		return nil
	}
	isUnknown := unknownOwners(before, after)
	marks := after.missing(earlier, func(object manifest.Object) bool { return isUnknown[object.Owner] })
	return append(marks, after.LostToMissingValues(before.Objects)...)
}

// unknownOwners tells, by its name, whether after lacks the objects of a Kustomization or a ResourceSet because of a
// gap. That is also so for one that after lacks altogether, if the unit that has made it has a gap.
func unknownOwners(before, after *Index) map[string]bool {
	isUnknown := map[string]bool{}
	for _, unit := range after.appliers() {
		// One for another cluster counts only if this cluster has none of its name.
		if !unit.IsInOtherCluster() || after.Unit(unit.ID) == nil {
			_, isUnknown[unit.Name] = after.NotFollowed(unit)
		}
	}
	for _, unit := range before.appliers() {
		parent := unit.Parent
		if _, remains := isUnknown[unit.Name]; remains || unit.IsInOtherCluster() || parent == nil {
			continue
		}
		isUnknown[unit.Name] = isUnknown[parent.Name]
		if parent.Kind == HelmRelease {
			hasGap := func(gap Gap) bool { return gap.Object == parent.ID }
			isUnknown[unit.Name] = isUnknown[parent.Parent.Name] ||
				slices.ContainsFunc(after.GapsOf(MissingValues, Failed), hasGap)
		}
	}
	return isUnknown
}

// IDsLostToGaps is LostToGaps as a set.
func IDsLostToGaps(before, after *Index) map[manifest.ID]bool {
	ids := map[manifest.ID]bool{}
	for _, mark := range LostToGaps(before, after) {
		ids[mark.ID] = true
	}
	return ids
}

// missing marks the earlier objects that the State lacks, and that are excused.
func (s *State) missing(earlier manifest.Set, isExcused func(manifest.Object) bool) []verify.SkippedField {
	var marks []verify.SkippedField
	present := slices.Concat(s.Objects, s.Installed()).ByID()
	for _, object := range earlier {
		if _, isPresent := present[object.ID]; !isPresent && isExcused(object) {
			marks = append(marks, verify.SkippedField{ID: object.ID})
		}
	}
	return marks
}
