package verify

import (
	"maps"
	"slices"

	"gitops-build/internal/manifest"
)

// pairedItems gives the kind of the items that a loose comparison pairs although their names differ.
var pairedItems = map[string]string{"containers": manifest.ContainerKind, "initContainers": manifest.ContainerKind, "volumes": manifest.VolumeKind, "ports": manifest.PortKind, "webhooks": "webhook"}

// partners gives, for the index of an item of to, that of the same item in from.
func (d *differ) partners(path manifest.Path, from, to side) map[int]int {
	partners, inFrom, inTo := map[int]int{}, positions(from.keys), positions(to.keys)
	var gone, come []int
	for j, key := range from.keys {
		if _, isKept := inTo[key]; !isKept {
			gone = append(gone, j)
		}
	}
	for i, key := range to.keys {
		if j, isKept := inFrom[key]; isKept {
			partners[i] = j
		} else {
			come = append(come, i)
		}
	}
	if d.isLoose() && (pairedItems[path.Last()] != "" || isRBAC(d.id)) {
		atLeast := minSimilarity
		if len(gone) == 1 && len(come) == 1 && (len(from.items) == 1 && len(to.items) == 1 || pairedItems[path.Last()] == manifest.ContainerKind) {
			atLeast = 0
		}
		for _, found := range mostSimilar(itemTraits(from.items, gone), itemTraits(to.items, come), atLeast) {
			partners[come[found[1]]] = gone[found[0]]
		}
		return partners
	}
	for _, i := range come {
		// An item that stays in its place, and changes only its key, is one change.
		if _, isGone := slices.BinarySearch(gone, i); isGone {
			trial := &differ{id: d.id, names: d.names, isEmbedded: d.isEmbedded}
			if trial.value(manifest.Path{manifest.Index(i)}, place{}, from.items[i], to.items[i]); len(trial.fields) <= 1 {
				partners[i] = i
			}
		}
	}
	return partners
}

func itemTraits(items []any, indexes []int) []traits {
	all := make([]traits, len(indexes))
	for n, i := range indexes {
		all[n] = traitsOf(nameOf(items[i]), items[i], func(text string) string { return text })
	}
	return all
}

func nameOf(item any) string {
	fields, _ := item.(manifest.Map)
	return manifest.GetString(fields, "name")
}

func withoutName(item any) any {
	fields := maps.Clone(item.(manifest.Map))
	delete(fields, "name")
	return fields
}

// noteName tells the names of an item that a loose comparison may pair. If they differ, it returns the first.
func (d *differ) noteName(list manifest.Path, from, to any) (was string) {
	kind := pairedItems[list.Last()]
	if !d.isLoose() || kind == "" || !d.isBuiltIn {
		return ""
	}
	d.names.add(kind, d.ownerOf(kind), nameOf(from), nameOf(to))
	if nameOf(to) == "" || nameOf(to) == nameOf(from) {
		return ""
	}
	return nameOf(from)
}
