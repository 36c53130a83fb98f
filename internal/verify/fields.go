package verify

import (
	"reflect"
	"slices"

	"gitops-build/internal/manifest"
)

// absent stands for a field that one side lacks, which null does not.
type absent struct{}

// differ collects the differences between two objects' fields.
type differ struct {
	loose bool
	// renames holds the pairs of names that count as equal.
	renames map[[2]string]bool
	isRBAC  bool
	fields  []Field
}

func (d *differ) value(path manifest.Path, from, to any) {
	fromMap, fromIsMap := from.(manifest.Map)
	toMap, toIsMap := to.(manifest.Map)
	fromList, fromIsList := from.([]any)
	toList, toIsList := to.([]any)
	switch {
	case d.loose && d.isRBAC && path.Shape() == "rules":
		d.permissions(path, fromList, toList)
	case fromIsMap && toIsMap, (len(fromMap) > 0 && isNothing(to) || len(toMap) > 0 && isNothing(from)) && !isWhole(path):
		d.mapping(path, fromMap, toMap)
	case fromIsList && toIsList:
		d.list(path, fromList, toList)
	case !reflect.DeepEqual(from, to) && (!d.loose || !d.looselyEqual(path, from, to)):
		d.add(path, from, to)
	}
}

func isNothing(value any) bool { return value == nil || value == absent{} }

// isWhole reports whether what comes or goes at path is one difference, and not
// one for each field in it.
func isWhole(path manifest.Path) bool {
	return path[len(path)-1].IsItem || slices.Contains(path, manifest.Key(manifest.SchemaKey))
}

func (d *differ) add(path manifest.Path, from, to any) {
	f := Field{Type: Changed, Path: slices.Clone(path), From: from, To: to}
	if from == (absent{}) {
		f.Type, f.From = Added, nil
	} else if to == (absent{}) {
		f.Type, f.To = Removed, nil
	}
	d.fields = append(d.fields, f)
}

func (d *differ) mapping(path manifest.Path, from, to manifest.Map) {
	keys := manifest.Keys(to)
	for key := range from {
		if _, ok := to[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		d.value(append(path, manifest.Key(key)), entry(from, key), entry(to, key))
	}
}

func entry(m manifest.Map, key string) any {
	if value, ok := m[key]; ok {
		return value
	}
	return absent{}
}
