package verify

import (
	"slices"

	"gitops-build/internal/manifest"
)

// isSecret reports whether a field's values must stay out of reports. If one of
// the two is a secret, so was the other.
func (c *comparer) isSecret(id manifest.ID, f Field) bool {
	switch top := f.Path[0].Key; {
	case top == "sops":
		return !slices.Contains(f.Path, manifest.Key("recipients")) && f.Path.Last() != "recipient"
	case id.IsCore("Secret"):
		// kubectl keeps a copy of the data in an annotation.
		if !slices.Contains([]string{"apiVersion", "metadata", "type", "immutable"}, top) || f.Path.Last() == "kubectl.kubernetes.io/last-applied-configuration" {
			return true
		}
	case c.Sealed[id] && (top == "data" || top == "binaryData"):
		return true
	}
	return c.Mask.Contains(f.From) || c.Mask.Contains(f.To) || c.Mask.Contains(f.Note) || holdsSecretObject(f.From) || holdsSecretObject(f.To)
}

func isData(step manifest.Step) bool {
	return step == manifest.Key("data") || step == manifest.Key("stringData")
}

// holdsSecretObject finds a Secret that is nested in another object.
func holdsSecretObject(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsSecretObject)
	case manifest.Map:
		if manifest.IDOf(value).IsCore("Secret") && (value["data"] != nil || value["stringData"] != nil) {
			return true
		}
		for _, child := range value {
			if holdsSecretObject(child) {
				return true
			}
		}
	}
	return false
}

// masked hides the decrypted values that became part of a name or a key.
func (c Comparison) masked(mask Mask) Comparison {
	if mask.Empty() {
		return c
	}
	for i := range c.Changes {
		change := &c.Changes[i]
		change.ID, change.Was = mask.ID(change.ID), mask.ID(change.Was)
		change.Kustomization, change.MovedFrom = mask.Text(change.Kustomization), mask.Text(change.MovedFrom)
		for j, f := range change.Fields {
			change.Fields[j].Path = mask.Path(f.Path)
		}
	}
	for i, pair := range c.Pairs {
		c.Pairs[i] = Pair{ID: mask.ID(pair.ID), Path: mask.Path(pair.Path), Was: mask.Name(pair.Was)}
	}
	for i, danger := range c.Dangers {
		c.Dangers[i].ID, c.Dangers[i].Message = mask.ID(danger.ID), mask.Text(danger.Message)
	}
	for _, marks := range []*[]SkippedField{&c.Unstable, &c.Unchecked} {
		*marks = slices.Clone(*marks)
		for i, mark := range *marks {
			(*marks)[i] = SkippedField{ID: mask.ID(mark.ID), Path: mask.Path(mark.Path)}
		}
	}
	return c
}
