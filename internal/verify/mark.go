package verify

import (
	"bytes"
	"cmp"
	"slices"

	"gitops-build/internal/manifest"
)

// Equal reports whether two marks are on the same field.
func (m Mark) Equal(other Mark) bool {
	return m.ID == other.ID && len(m.Path) == len(other.Path) && m.Path.HasPrefix(other.Path)
}

// JoinMarks returns the marks of both lists, each once.
func JoinMarks(marks, more []Mark) []Mark {
	return slices.Concat(marks, slices.DeleteFunc(more, func(mark Mark) bool { return slices.ContainsFunc(marks, mark.Equal) }))
}

// Mark is a field whose value says nothing. An empty path means the whole object.
type Mark struct {
	ID   manifest.ID
	Path manifest.Path
	// otherName is the object's name in the other render, if that differs.
	otherName string
	// isOptional is true if the field itself comes and goes.
	isOptional bool
	origin     string
	line       int
}

// Differences marks the fields of set that another render of the same target has otherwise.
func Differences(set, other manifest.Set) []Mark {
	byOrigin := matcher{inOrder: true, keys: func(object manifest.Object, _ bool) []manifest.ID {
		return []manifest.ID{{Group: object.ID.Group, Kind: object.ID.Kind, Name: object.Origin}}
	}}
	var marks []Mark
	for _, p := range match(other, set, []matcher{{keys: withoutHash}, byOrigin}) {
		if p.before == nil || p.after == nil {
			object := cmp.Or(p.after, p.before)
			marks = append(marks, Mark{ID: object.ID, origin: object.Origin, line: object.Line})
			continue
		}
		if bytes.Equal(p.before.YAML, p.after.YAML) {
			continue
		}
		var d differ
		d.value(nil, p.before.Fields(), p.after.Fields())
		mark := Mark{ID: p.after.ID, origin: p.after.Origin, line: p.after.Line}
		if p.before.ID.Name != p.after.ID.Name {
			mark.otherName = p.before.ID.Name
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
func SealedData(set manifest.Set, ids []manifest.ID) []Mark {
	byID := set.ByID()
	var marks []Mark
	for _, id := range ids {
		object, ok := byID[id]
		if !ok {
			continue
		}
		fields := object.Fields()
		for _, top := range []string{"data", "binaryData"} {
			for _, key := range manifest.Keys(manifest.GetMap(fields, top)) {
				marks = append(marks, Mark{ID: id, Path: manifest.Path{manifest.Key(top), manifest.Key(key)}})
			}
		}
		// Without a key it cannot be told that a ConfigMap holds a secret, and so gets sealed.
		if fields["sops"] == nil {
			marks = append(marks, Mark{ID: id, Path: manifest.Path{manifest.Key("sops")}})
		}
	}
	return marks
}
