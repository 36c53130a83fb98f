package verify

import (
	"cmp"
	"slices"

	"gitops-build/internal/manifest"
)

// Reencrypted returns those of a render's unchecked fields that differ between two commits. before and after are
// rendered with the placeholders that follow the ciphertext.
func Reencrypted(unchecked []SkippedField, before, after manifest.Set) []SkippedField {
	differences := marksByID(Differences(after, before))
	return slices.DeleteFunc(slices.Clone(unchecked), func(mark SkippedField) bool {
		id := mark.ID
		id.Name = cmp.Or(mark.OtherName, id.Name)
		return len(mark.Path) == 0 || !slices.ContainsFunc(differences[id], func(difference SkippedField) bool {
			return !difference.isOptional && mark.covers(difference.Path)
		})
	})
}

func marksByID(marks []SkippedField) map[manifest.ID][]SkippedField {
	byID := map[manifest.ID][]SkippedField{}
	for _, mark := range marks {
		byID[mark.ID] = append(byID[mark.ID], mark)
	}
	return byID
}

// addReencrypted adds the fields of one object whose ciphertext has changed. They give no Danger, since a file that is
// encrypted anew may hold the same values. isListed is true if the last Change is the object's.
func (c *comparer) addReencrypted(p pair, marks []SkippedField, isListed bool) {
	var fields []Field
	for _, mark := range marks {
		if !c.isIgnored(p, mark.Path) {
			fields = append(fields, Field{Type: Changed, Path: mark.Path, Hidden: true})
		}
	}
	if len(fields) == 0 {
		return
	}
	if !isListed {
		object := p.after
		c.result.Changes = append(c.result.Changes,
			Change{Type: Changed, ID: object.ID, Origin: object.Origin, Line: object.Line, Kustomization: object.Owner})
	}
	change := &c.result.Changes[len(c.result.Changes)-1]
	change.Fields = append(change.Fields, fields...)
}
