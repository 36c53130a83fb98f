package verify

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// mergeKeys gives, for the lists whose order Kubernetes gives no meaning, the
// fields that may tell their items apart. Any other list is matched by name if
// it can be, and its order counts.
var mergeKeys = map[string][][]string{
	"containers":                {{"name"}},
	"ephemeralContainers":       {{"name"}},
	"volumes":                   {{"name"}},
	"imagePullSecrets":          {{"name"}},
	"ports":                     {{"name"}, {"containerPort"}, {"port"}, {"containerPort", "protocol"}, {"port", "protocol"}},
	"volumeMounts":              {{"mountPath"}},
	"volumeDevices":             {{"devicePath"}},
	"hostAliases":               {{"ip"}},
	"topologySpreadConstraints": {{"topologyKey"}, {"topologyKey", "whenUnsatisfiable"}},
	"subjects":                  {{"name"}, {"name", "kind", "namespace"}},
}

func (d *differ) list(path manifest.Path, from, to []any) {
	candidates, isUnordered := mergeKeys[path.Last()]
	if !isUnordered {
		candidates = [][]string{{"name"}}
	}
	for _, fields := range candidates {
		fromKeys, fromOK := keysOf(from, fields)
		if toKeys, toOK := keysOf(to, fields); fromOK && toOK {
			d.keyed(path, side{from, fromKeys}, side{to, toKeys}, !isUnordered)
			return
		}
	}
	if isUnordered || d.isRBAC {
		d.bag(path, from, to)
	} else {
		d.sequence(path, from, to)
	}
}

// side is a list with the key of each item.
type side struct {
	items []any
	keys  []string
}

// keysOf reports false unless each item has the first field, and no two are alike.
func keysOf(items []any, fields []string) ([]string, bool) {
	keys, seen := make([]string, len(items)), make(map[string]bool, len(items))
	for i, item := range items {
		m, _ := item.(manifest.Map)
		var parts []string
		for j, field := range fields {
			switch value := m[field].(type) {
			case string, int64:
				parts = append(parts, fmt.Sprint(field, "=", value))
			default:
				if j == 0 {
					return nil, false
				}
			}
		}
		if keys[i] = strings.Join(parts, ","); seen[keys[i]] {
			return nil, false
		}
		seen[keys[i]] = true
	}
	return keys, true
}

func positions(keys []string) map[string]int {
	at := make(map[string]int, len(keys))
	for i, key := range keys {
		at[key] = i
	}
	return at
}

func (d *differ) keyed(path manifest.Path, from, to side, isOrdered bool) {
	inFrom, inTo := positions(from.keys), positions(to.keys)
	step := func(s side, i int) manifest.Path {
		return append(path, manifest.Step{Key: s.keys[i], IsItem: true, Index: i})
	}
	matched := make([]bool, len(from.items))
	var order []int
	for i, key := range to.keys {
		j, ok := inFrom[key]
		if !ok {
			j, ok = d.renamedItem(from, to, i, inTo, matched)
		}
		if !ok {
			d.value(step(to, i), absent{}, to.items[i])
			continue
		}
		matched[j], order = true, append(order, j)
		d.value(step(to, i), from.items[j], to.items[i])
	}
	for j, item := range from.items {
		if !matched[j] {
			d.value(step(from, j), item, absent{})
		}
	}
	if isOrdered && !slices.IsSorted(order) {
		d.add(path, shortKeys(from.keys), shortKeys(to.keys))
		d.fields[len(d.fields)-1].Note = fmt.Sprintf("the order changes from %v to %v", shortKeys(from.keys), shortKeys(to.keys))
	}
}

// renamedItem finds the item that differs from to's i-th in nothing but its key.
func (d *differ) renamedItem(from, to side, i int, inTo map[string]int, matched []bool) (int, bool) {
	first, last := i, min(i+1, len(from.items))
	if d.loose {
		first, last = 0, len(from.items)
	}
	for j := first; j < last; j++ {
		if _, isKept := inTo[from.keys[j]]; isKept || matched[j] {
			continue
		}
		trial := differ{loose: d.loose, renames: d.renames}
		trial.value(manifest.Path{manifest.Index(i)}, from.items[j], to.items[i])
		if len(trial.fields) == 0 || len(trial.fields) == 1 && j == i {
			return j, true
		}
	}
	return 0, false
}

func shortKeys(keys []string) []any {
	short := make([]any, len(keys))
	for i, key := range keys {
		short[i] = strings.TrimPrefix(key, "name=")
	}
	return short
}

// sequence leaves out the equal ends, so that one insertion is one difference.
func (d *differ) sequence(path manifest.Path, from, to []any) {
	start := 0
	for start < min(len(from), len(to)) && reflect.DeepEqual(from[start], to[start]) {
		start++
	}
	for len(from) > start && len(to) > start && reflect.DeepEqual(from[len(from)-1], to[len(to)-1]) {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	for i := start; i < max(len(from), len(to)); i++ {
		d.value(append(path, manifest.Index(i)), item(from, i), item(to, i))
	}
}

func item(items []any, i int) any {
	if i < len(items) {
		return items[i]
	}
	return absent{}
}

// bag compares lists without keys whose order has no meaning.
func (d *differ) bag(path manifest.Path, from, to []any) {
	gone, come := d.lacking(from, to), d.lacking(to, from)
	for n := range max(len(gone), len(come)) {
		switch {
		case n >= len(gone):
			d.value(append(path, manifest.Index(come[n])), absent{}, to[come[n]])
		case n >= len(come):
			d.value(append(path, manifest.Index(gone[n])), from[gone[n]], absent{})
		default:
			d.value(append(path, manifest.Index(come[n])), from[gone[n]], to[come[n]])
		}
	}
}

// lacking returns the indexes of the items that other has no match for.
func (d *differ) lacking(items, other []any) []int {
	counts := map[string]int{}
	for _, item := range other {
		counts[d.fingerprint(item)]++
	}
	var indexes []int
	for i, item := range items {
		key := d.fingerprint(item)
		if counts[key]--; counts[key] < 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// fingerprint is equal for equal values. In RBAC no list has an order.
func (d *differ) fingerprint(value any) string {
	var parts []string
	if m, ok := value.(manifest.Map); ok && d.isRBAC {
		for _, key := range manifest.Keys(m) {
			parts = append(parts, fmt.Sprintf("%q:%s", key, d.fingerprint(m[key])))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	if items, ok := value.([]any); ok && d.isRBAC {
		for _, item := range items {
			parts = append(parts, d.fingerprint(item))
		}
		slices.Sort(parts)
		return "[" + strings.Join(parts, ",") + "]"
	}
	text, _ := json.Marshal(value) // Decoded fields hold nothing that JSON cannot.
	return string(text)
}
