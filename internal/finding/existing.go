package finding

import (
	"slices"

	"gitops-build/internal/manifest"
)

// Baseline holds the findings of a base, before they are judged. The zero value has none.
type Baseline struct {
	Findings List
	// Renamed gives the present identity of each object that had another at the base, as when its hash has changed.
	Renamed map[manifest.ID]manifest.ID
	// MayHide, if not nil, reports whether a finding may be in a part of the base that does not build.
	MayHide func(Finding) bool
}

// identity is what stays the same of a finding when lines move, files are renamed or a message is reworded.
type identity struct {
	code            Code
	object, missing manifest.ID
	field           string
}

func (f Finding) identity() identity { return identity{f.Code, f.Object, f.Missing, f.Field} }

// Mark returns some findings, with IsExisting set on those that the base has too. Each finding of the base stands for
// only one, so a second fault in the same field of a list is new.
func (b Baseline) Mark(findings List) List {
	if len(b.Findings) == 0 && b.MayHide == nil {
		return findings
	}
	earlier := map[identity][]string{}
	for _, f := range b.Findings {
		if renamed, wasRenamed := b.Renamed[f.Object]; wasRenamed {
			f.Object = renamed
		}
		if !slices.Contains(earlier[f.identity()], f.Message) {
			earlier[f.identity()] = append(earlier[f.identity()], f.Message)
		}
	}
	// Among equals, the wording tells which one is new.
	isOld := map[Finding]bool{}
	for _, needsWording := range []bool{true, false} {
		for _, f := range findings {
			messages := earlier[f.identity()]
			i := slices.IndexFunc(messages, func(message string) bool { return !needsWording || message == f.Message })
			if i >= 0 && !isOld[f] {
				isOld[f] = true
				earlier[f.identity()] = slices.Delete(messages, i, i+1)
			}
		}
	}
	marked := slices.Clone(findings)
	for i, f := range marked {
		marked[i].IsExisting = f.IsExisting || isOld[f]
		marked[i].IsUncertain = f.IsUncertain || b.MayHide != nil && b.MayHide(f)
	}
	return marked
}
