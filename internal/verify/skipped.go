package verify

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// Equal reports whether two marks are on the same field.
func (m SkippedField) Equal(other SkippedField) bool {
	return m.ID == other.ID && len(m.Path) == len(other.Path) && m.Path.HasPrefix(other.Path)
}

// JoinSkipped returns the marks of both lists, each once.
func JoinSkipped(marks, more []SkippedField) []SkippedField {
	return slices.Concat(marks, slices.DeleteFunc(more, func(mark SkippedField) bool { return slices.ContainsFunc(marks, mark.Equal) }))
}

// SkippedField is a field whose value says nothing. An empty path means the whole object.
type SkippedField struct {
	ID   manifest.ID
	Path manifest.Path
	// OtherName is the object's name in the other render, if that differs.
	OtherName string
	// isOptional is true if the field itself comes and goes.
	isOptional bool
	Origin     string
	Line       int
}

// covers reports whether a field is at or under the mark. An item that the mark knows by its position may have a key in the field.
func (m SkippedField) covers(path manifest.Path) bool {
	return len(path) >= len(m.Path) && slices.EqualFunc(path[:len(m.Path)], m.Path, func(step, marked manifest.Step) bool {
		return step.IsItem == marked.IsItem && (step.Key == marked.Key || marked == manifest.Index(step.Index) && strings.HasPrefix(step.Key, "-"))
	})
}

// StableName returns the start of the object's name that both renders share.
func (m SkippedField) StableName() string { return sharedStem(m.ID.Name, m.OtherName) }

// Differences marks the fields of set that another render of the same target has otherwise.
func Differences(set, other manifest.Set) []SkippedField {
	byOrigin := matcher{inOrder: true, keys: func(object manifest.Object, _ bool) []manifest.ID {
		return []manifest.ID{{Group: object.ID.Group, Kind: object.ID.Kind, Name: object.Origin}}
	}}
	var marks []SkippedField
	for _, p := range match(other, set, []matcher{{keys: withoutHash}, byOrigin}) {
		if p.before == nil || p.after == nil {
			object := cmp.Or(p.after, p.before)
			marks = append(marks, SkippedField{ID: object.ID, Origin: object.Origin, Line: object.Line})
			continue
		}
		if bytes.Equal(p.before.YAML, p.after.YAML) {
			continue
		}
		d := newDiffer(p.after.ID, nil)
		d.objects(p.before.Fields(), p.after.Fields())
		mark := SkippedField{ID: p.after.ID, Origin: p.after.Origin, Line: p.after.Line}
		if p.before.ID.Name != p.after.ID.Name {
			mark.OtherName = p.before.ID.Name
		}
		// Bytes may differ where no field does, in the order of a list. That still gives a new digest.
		if len(d.fields) == 0 {
			mark.Path = manifest.Path{manifest.Key(orderOnly)}
			marks = append(marks, mark)
		}
		for _, f := range d.fields {
			mark.Path, mark.isOptional = f.Path, f.Type != Changed
			marks = append(marks, mark)
		}
	}
	return marks
}

const orderOnly = "(order)"

// SealedData marks the data of objects that are encrypted, when there is no key to open them.
func SealedData(set manifest.Set, ids []manifest.ID) []SkippedField {
	byID := set.ByID()
	var marks []SkippedField
	for _, id := range ids {
		object, ok := byID[id]
		if !ok {
			continue
		}
		fields := object.Fields()
		for _, top := range []string{"data", "stringData", "binaryData"} {
			for _, key := range manifest.Keys(manifest.GetMap(fields, top)) {
				marks = append(marks, SkippedField{ID: id, Path: manifest.Path{manifest.Key(top), manifest.Key(key)}})
			}
		}
		// Without a key it cannot be told that a ConfigMap holds a secret, and so gets sealed.
		if fields["sops"] == nil {
			marks = append(marks, SkippedField{ID: id, Path: manifest.Path{manifest.Key("sops")}})
		}
	}
	return marks
}
