package verify

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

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

// Unstable returns a finding for each object that has marks. valueFor names the
// value that decides a template's key, or gives "".
func Unstable(marks []Mark, valueFor func(origin, key string) string) []manifest.Finding {
	var findings []manifest.Finding
	for len(marks) > 0 {
		first := marks[0]
		var paths, values []string
		for ; len(marks) > 0 && marks[0].ID == first.ID; marks = marks[1:] {
			paths = append(paths, cmp.Or(marks[0].Path.String(), "whether it exists"))
			if value := valueFor(first.origin, marks[0].Path.Last()); value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		fix := "give it fixed values"
		if len(values) > 0 {
			fix = "set " + strings.Join(values, ", ") + " in an encrypted values file"
		}
		allow := first.ID.Kind + "/" + first.ID.Name
		if first.otherName != "" {
			allow = first.ID.Kind + "/" + sharedStem(first.ID.Name, first.otherName) + "*"
		}
		findings = append(findings, manifest.NewFinding(manifest.UnstableOutput, manifest.SeverityError,
			"%s (%s) differs from one render to the next in %s", first.ID, first.origin, strings.Join(paths, ", ")).
			About(first.ID).At(first.origin, first.line).WithFix("%s, or pass --allow unstable-output:%s", fix, allow))
	}
	return findings
}

// Equal reports whether two marks are on the same field.
func (m Mark) Equal(other Mark) bool {
	return m.ID == other.ID && len(m.Path) == len(other.Path) && m.Path.HasPrefix(other.Path)
}

// JoinMarks returns the marks of both lists, each once.
func JoinMarks(marks, more []Mark) []Mark {
	return slices.Concat(marks, slices.DeleteFunc(more, func(mark Mark) bool { return slices.ContainsFunc(marks, mark.Equal) }))
}
