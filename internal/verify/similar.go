package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// traits describes a thing by its values, and by words: those of its name, and what uses it.
type traits struct {
	values map[string]bool
	words  []string
}

func traitsOf(name string, value any, normalize func(string) string) traits {
	t := traits{values: map[string]bool{}, words: strings.FieldsFunc(name, func(c rune) bool { return c == '-' || c == '.' })}
	manifest.Walk(value, func(path manifest.Path, scalar any) {
		if shape := path.Shape(); shape != "name" {
			t.values[shape+"="+normalize(fmt.Sprint(scalar))] = true
		}
	})
	return t
}

// similarity is the share of their values that two things have in common, and more if they share words.
func (t traits) similarity(other traits) float64 {
	values, words := 0, 0
	for value := range t.values {
		if other.values[value] {
			values++
		}
	}
	for _, word := range t.words {
		if slices.Contains(other.words, word) {
			words++
		}
	}
	// Two things without any value, such as two ServiceAccounts, are alike.
	return float64(2*values+1)/float64(len(t.values)+len(other.values)+1) + 0.4*float64(words)/float64(max(len(t.words), len(other.words), 1))
}

const (
	// minSimilarity is what two things need to be paired by content. A wrong pair hides no difference, but is confusing.
	minSimilarity = 0.6
	// maxComparisons keeps the pairing of very many things from taking quadratic time. Those are left unpaired.
	maxComparisons = 250_000
	maxUses        = 16
)

// mostSimilar pairs things by their indexes, the most similar first.
func mostSimilar(from, to []traits, atLeast float64) [][2]int {
	type candidate struct {
		pair  [2]int
		score float64
	}
	var candidates []candidate
	for i := 0; i < len(from) && len(from)*len(to) <= maxComparisons; i++ {
		for j := range to {
			if score := from[i].similarity(to[j]); score >= atLeast {
				candidates = append(candidates, candidate{[2]int{i, j}, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	var pairs [][2]int
	fromTaken, toTaken := make([]bool, len(from)), make([]bool, len(to))
	for _, c := range candidates {
		if !fromTaken[c.pair[0]] && !toTaken[c.pair[1]] {
			pairs, fromTaken[c.pair[0]], toTaken[c.pair[1]] = append(pairs, c.pair), true, true
		}
	}
	return pairs
}

// knownByName lists the kinds whose names are what other objects and people rely on.
var knownByName = []string{"CustomResourceDefinition", "APIService", "Namespace", "StorageClass", "IngressClass", "CSIDriver"}

// isKnownByName also holds for the objects that Kubernetes itself looks for by their names.
func isKnownByName(id manifest.ID) bool {
	return slices.Contains(knownByName, id.Kind) || id.IsCore("ServiceAccount") && id.Name == "default" || id.IsCore("ConfigMap") && id.Namespace == "kube-system"
}

// commonPrefixes returns the prefixes that most names of a set have, such as a kustomization's namePrefix.
func commonPrefixes(set manifest.Set) []string {
	counts, total := map[string]int{}, 0
	for _, object := range set {
		if slices.Contains(knownByName, object.ID.Kind) {
			continue
		}
		total++
		for i, c := range object.ID.Name + "-" {
			if c == '-' {
				counts[object.ID.Name[:i]]++
			}
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count < 2 || count*2 <= total })
	return slices.Sorted(maps.Keys(counts))
}

// pairByContent joins the objects of one kind that are left on the two sides, if they are much alike.
func (c *comparer) pairByContent(pairs []pair, sets [2]manifest.Set) []pair {
	left := map[manifest.ID][2][]int{}
	for i, p := range pairs {
		if object := cmp.Or(p.before, p.after); (p.before == nil || p.after == nil) && !isKnownByName(object.ID) {
			sides, side := left[object.ID.GroupKind()], 0
			if p.before == nil {
				side = 1
			}
			sides[side] = append(sides[side], i)
			left[object.ID.GroupKind()] = sides
		}
	}
	maps.DeleteFunc(left, func(_ manifest.ID, sides [2][]int) bool { return len(sides[0]) == 0 || len(sides[1]) == 0 })
	if len(left) == 0 {
		return pairs
	}
	uses := [2]map[name][]string{c.usesIn(sets[0]), c.usesIn(sets[1])}
	for _, sides := range left {
		var all [2][]traits
		for side, indexes := range sides {
			for _, i := range indexes {
				all[side] = append(all[side], c.objectTraits(*cmp.Or(pairs[i].before, pairs[i].after), uses[side]))
			}
		}
		for _, found := range mostSimilar(all[0], all[1], minSimilarity) {
			before, after := &pairs[sides[0][found[0]]], &pairs[sides[1][found[1]]]
			after.before, before.before = before.before, nil
		}
	}
	return slices.DeleteFunc(pairs, func(p pair) bool { return p == pair{} })
}

func (c *comparer) objectTraits(object manifest.Object, uses map[name][]string) traits {
	fields := object.Fields()
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		delete(fields, key)
	}
	t := traitsOf(c.stem(object.ID.Name), fields, c.stem)
	used := uses[name{kind: object.ID.Kind, text: object.ID.Name}]
	t.words = append(t.words, used[:min(len(used), maxUses)]...)
	return t
}

// usesIn says which objects refer to each name. That tells apart objects that have no content.
func (c *comparer) usesIn(set manifest.Set) map[name][]string {
	uses := map[name][]string{}
	for _, object := range set {
		if object.ID.IsCRD() {
			continue
		}
		for _, id := range manifest.References(object.Fields()) {
			used := name{kind: id.Kind, text: id.Name}
			uses[used] = append(uses[used], "used by a "+object.ID.Kind, "used by "+c.stem(object.ID.Name))
		}
	}
	return uses
}

// stem returns a name without the longest of the prefixes.
func (c *comparer) stem(name string) string {
	keys := c.withoutPrefix(manifest.Object{ID: manifest.ID{Name: name}}, false)
	return keys[len(keys)-1].Name
}
