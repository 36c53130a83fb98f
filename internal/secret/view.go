package secret

import (
	"slices"

	"github.com/getsops/sops/v3/cmd/sops/formats"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// View is an earlier set and a fresh one, made fit to compare: sealed objects
// are opened, and their SOPS metadata is cut down to the recipients.
type View struct {
	Before, After manifest.Set
	// Sealed holds the objects whose data is, or would be, encrypted.
	Sealed map[manifest.ID]bool
	// Closed lists the objects of Before that stayed encrypted.
	Closed   []manifest.ID
	Findings finding.List
}

// View prepares a comparison of before, which may be sealed, with after, which
// is not sealed yet. Unless open is set, no key is used.
func (s Sealer) View(before, after manifest.Set, open bool) (View, error) {
	view := View{Before: slices.Clone(before), After: slices.Clone(after), Sealed: map[manifest.ID]bool{}}
	position := map[manifest.ID]int{}
	for i, object := range after {
		fields, err := s.plaintext(object)
		if err != nil {
			return View{}, err
		}
		if fields != nil {
			metadata, err := s.metadata(object.ID)
			if err != nil {
				return View{}, err
			}
			view.After[i], view.Sealed[object.ID] = object.With(s.withRecipients(fields, recipients(metadata))), true
		}
		position[object.ID] = i
	}
	for i, old := range before {
		j, isKept := position[old.ID]
		// An object that its author encrypted passes through, and compares as it is.
		if !IsSealed(old) || isKept && IsSealed(after[j]) {
			continue
		}
		view.Sealed[old.ID] = true
		if isKept && old.ID.IsCore("Secret") && len(s.Recipients) == 0 {
			if fields := after[j].Fields(); foldStringData(fields) == nil {
				view.After[j] = after[j].With(fields)
			}
		}
		fields, to, err := s.reveal(old, open)
		if fields == nil {
			fields = old.Fields()
			view.Closed = append(view.Closed, old.ID)
			if isKept && open {
				view.Findings.Add(resealed(old, err))
			}
		}
		view.Before[i] = old.With(s.withRecipients(fields, to))
	}
	return view, nil
}

func (s Sealer) reveal(object manifest.Object, open bool) (manifest.Map, []string, error) {
	if open {
		return s.Keys.openObject(object)
	}
	tree, err := load(formats.Yaml, object.YAML)
	return nil, recipients(tree.Metadata), err
}

// withRecipients leaves them out if no sealing is asked for, so that plaintexts
// alone are compared.
func (s Sealer) withRecipients(fields manifest.Map, recipients []string) manifest.Map {
	delete(fields, "sops")
	if len(s.Recipients) > 0 {
		list := make([]any, len(recipients))
		for i, recipient := range recipients {
			list[i] = recipient
		}
		manifest.Put(fields, list, "sops", "recipients")
	}
	return fields
}
