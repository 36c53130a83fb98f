package verify

import (
	"reflect"
	"slices"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// absent stands for a field that one side lacks, which null does not.
type absent struct{}

// differ collects the differences between two objects' fields.
type differ struct {
	id manifest.ID
	// isBuiltIn is true for the kinds whose lists we know.
	isBuiltIn bool
	// names is nil unless the comparison is loose.
	names *names
	// isEmbedded is true within the YAML or JSON of a string, where nothing has a default.
	isEmbedded bool

	fields []Field
	// pairs holds the list items that were paired although their names differ.
	pairs []Pair
}

func newDiffer(id manifest.ID, names *names) *differ {
	return &differ{id: id, isBuiltIn: kubeapi.IsBuiltIn(id.Group), names: names}
}

func (d *differ) isLoose() bool { return d.names != nil && !d.isEmbedded }

func (d *differ) objects(from, to manifest.Map) {
	var at place
	if d.isLoose() {
		at = placeOf(to)
	}
	d.mapping(nil, at, from, to)
}

func (d *differ) value(path manifest.Path, at place, from, to any) {
	fromMap, fromIsMap := from.(manifest.Map)
	toMap, toIsMap := to.(manifest.Map)
	fromList, fromIsList := from.([]any)
	toList, toIsList := to.([]any)
	switch {
	case d.isLoose() && isRBAC(d.id) && path.Shape() == "rules":
		d.permissions(path, fromList, toList)
	case fromIsMap && toIsMap, (len(fromMap) > 0 && isNothing(to) || len(toMap) > 0 && isNothing(from)) && !isWhole(path):
		d.mapping(path, at, fromMap, toMap)
	case fromIsList && toIsList:
		d.list(path, at.in(""), fromList, toList)
	case !reflect.DeepEqual(from, to) && (d.names == nil || !d.looselyEqual(path, from, to)):
		d.add(path, from, to)
	case d.names != nil && from == to:
		d.staleName(path, to)
	}
}

func isNothing(value any) bool { return value == nil || value == absent{} }

// isWhole reports whether what comes or goes at path is one difference, and not
// one for each field in it.
func isWhole(path manifest.Path) bool {
	return len(path) == 0 || path[len(path)-1].IsItem || slices.Contains(path, manifest.Key(manifest.SchemaKey))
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

func (d *differ) mapping(path manifest.Path, at place, from, to manifest.Map) {
	keys := manifest.Keys(to)
	for key := range from {
		if _, ok := to[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		if d.isLoose() {
			d.looseField(append(path, manifest.Key(key)), at.in(key), from, to)
		} else {
			d.value(append(path, manifest.Key(key)), at, entry(from, key), entry(to, key))
		}
	}
}

func entry(m manifest.Map, key string) any {
	if value, ok := m[key]; ok {
		return value
	}
	return absent{}
}
