package manifest

import (
	"maps"
	"slices"
)

// Map is a YAML mapping of unknown shape. Its values are nil, bool, string,
// int64, uint64, float64, []any or Map; a Draft may also hold a *Schema.
type Map = map[string]any

// Get returns the value under keys, or nil if there is none.
func Get(m Map, keys ...string) any {
	var value any = m
	for _, key := range keys {
		parent, _ := value.(Map)
		value = parent[key]
	}
	return value
}

// GetString returns the string under keys, or "".
func GetString(m Map, keys ...string) string {
	s, _ := Get(m, keys...).(string)
	return s
}

// GetMap returns the mapping under keys, or nil.
func GetMap(m Map, keys ...string) Map {
	child, _ := Get(m, keys...).(Map)
	return child
}

// GetList returns the list under keys, or nil.
func GetList(m Map, keys ...string) []any {
	list, _ := Get(m, keys...).([]any)
	return list
}

// GetMaps returns the mappings in the list under keys.
func GetMaps(m Map, keys ...string) []Map {
	var items []Map
	for _, item := range GetList(m, keys...) {
		if item, ok := item.(Map); ok {
			items = append(items, item)
		}
	}
	return items
}

// Put stores value under keys, making the mappings on the way.
func Put(m Map, value any, keys ...string) {
	last := len(keys) - 1
	for _, key := range keys[:last] {
		child, ok := m[key].(Map)
		if !ok || child == nil {
			child = Map{}
			m[key] = child
		}
		m = child
	}
	m[keys[last]] = value
}

// Keys returns the keys of m, sorted.
func Keys(m Map) []string { return slices.Sorted(maps.Keys(m)) }

// Clone returns a copy of m that shares no mapping or list with it.
func Clone(m Map) Map {
	clone := make(Map, len(m))
	for key, value := range m {
		clone[key] = cloneValue(value)
	}
	return clone
}

func cloneValue(value any) any {
	switch value := value.(type) {
	case Map:
		return Clone(value)
	case []any:
		clone := make([]any, len(value))
		for i, item := range value {
			clone[i] = cloneValue(item)
		}
		return clone
	}
	return value
}

// Walk calls visit for every scalar under value, in key order. The path is
// valid only during the call.
func Walk(value any, visit func(path Path, scalar any)) { walk(value, nil, visit) }

func walk(value any, path Path, visit func(Path, any)) {
	switch value := value.(type) {
	case Map:
		for _, key := range Keys(value) {
			walk(value[key], append(path, Key(key)), visit)
		}
	case []any:
		for i, item := range value {
			walk(item, append(path, Item(i, item)), visit)
		}
	default:
		visit(path, value)
	}
}

// Hidden is what a report shows in place of a secret value.
const Hidden = "***"

// Merge returns base with over laid on it, as Helm merges values files: mappings merge, and anything else replaces,
// null included. The result shares whatever needed no merging.
func Merge(base, over Map) Map {
	merged := make(Map, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		overMap, isMap := value.(Map)
		if baseMap, wasMap := merged[key].(Map); isMap && wasMap {
			value = Merge(baseMap, overMap)
		}
		merged[key] = value
	}
	return merged
}
