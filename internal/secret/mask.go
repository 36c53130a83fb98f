package secret

import (
	"slices"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Hidden is what a message shows in place of a secret.
const Hidden = manifest.Hidden

// Mask hides the secrets of one or more renders. The zero value knows none.
type Mask struct {
	renders []*maskedRender
}

type maskedRender struct {
	*traced
	public Public
	// shownWords holds the user's names, and the words that equal a secret by coincidence. To hide one would give the secret away.
	shownWords map[string]bool
	// isExposed holds the text of each field in which a secret was found: true if it is there, false if that was a coincidence.
	isExposed map[string]bool
	// plain holds the data of Secrets that were never encrypted.
	plain []string
}

func newMask(secrets *traced, public Public, cleared, exposed []sighting) Mask {
	r := &maskedRender{traced: secrets, public: public, shownWords: map[string]bool{}, isExposed: map[string]bool{}}
	shown := slices.Clone(public.Names)
	for _, s := range cleared {
		r.isExposed[s.field] = false
	}
	for _, s := range exposed {
		r.isExposed[s.field] = true
	}
	for _, s := range cleared {
		if path := s.Path.Shape(); !r.isExposed[s.field] || path == "metadata.name" || path == "metadata.namespace" {
			shown = append(shown, s.field)
		}
	}
	for _, text := range slices.Compact(shown) {
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isWordCharacter(c) }) {
			r.shownWords[word] = true
		}
	}
	return Mask{renders: []*maskedRender{r}}
}

// Mask returns a Mask for the errors of a render that has failed. It also hides the data of Secrets that were never encrypted.
func (v *Vault) Mask(public Public) Mask {
	v.mu.Lock()
	defer v.mu.Unlock()
	m := newMask(newTraced(v.Tracer, public), public, nil, nil)
	for text := range v.plain {
		if len(text) >= minPartLength {
			m.renders[0].plain = append(m.renders[0].plain, forms(text)...)
		}
	}
	return m
}

// WithoutPlainSecrets drops the data of Secrets that were never encrypted. A report hides that by field, and needs no search for it.
func (m Mask) WithoutPlainSecrets() Mask {
	var without Mask
	for _, r := range m.renders {
		if copied := *r; len(r.values) > 0 {
			copied.plain = nil
			without.renders = append(without.renders, &copied)
		}
	}
	return without
}

// Join returns a Mask that knows the secrets of both.
func (m Mask) Join(other Mask) Mask { return Mask{renders: slices.Concat(m.renders, other.renders)} }

// Empty reports whether the Mask knows no secret.
func (m Mask) Empty() bool { return len(m.renders) == 0 }

func (m Mask) hasFailed() bool {
	return slices.ContainsFunc(m.renders, func(r *maskedRender) bool { return r.failure != nil })
}

// Contains reports whether a secret may be anywhere in value, keys included.
func (m Mask) Contains(value any) bool {
	found := m.hasFailed()
	if !found && !m.Empty() {
		walkFields(value, nil, func(_ manifest.Path, text string, _ bool) { found = found || m.containsText(text) })
	}
	return found
}

// IsDerived reports whether a text may hold a secret, or even a hash of one.
func (m Mask) IsDerived(text string) bool {
	return m.Contains(text) || slices.ContainsFunc(m.renders, func(r *maskedRender) bool { return len(r.hashes.find(text)) > 0 })
}

func (m Mask) containsText(text string) bool {
	isCleared := false
	for _, r := range m.renders {
		isExposed, isKnown := r.isExposed[text]
		if isExposed {
			return true
		}
		isCleared = isCleared || isKnown
	}
	return !isCleared && slices.ContainsFunc(m.renders, func(r *maskedRender) bool { return len(r.matches(&r.secrets, text)) > 0 })
}

// Name masks the name of an object or a field. If tracing has failed, only a public name is shown.
func (m Mask) Name(name string) string {
	isPublic := func(r *maskedRender) bool { return r.shownWords[name] || r.public.shows(name) }
	if m.hasFailed() && !slices.ContainsFunc(m.renders, isPublic) {
		return Hidden
	}
	return m.Text(name)
}

// ID returns an identity with its names masked.
func (m Mask) ID(id manifest.ID) manifest.ID {
	id.Namespace, id.Name = m.Name(id.Namespace), m.Name(id.Name)
	return id
}

// Path returns a path with its keys masked.
func (m Mask) Path(path manifest.Path) manifest.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if key, name, isNamed := strings.Cut(step.Key, "="); step.IsItem && isNamed {
			path[i].Key = key + "=" + m.Name(name)
		} else if step != manifest.Index(step.Index) {
			path[i].Key = m.Name(step.Key)
		}
	}
	return path
}

// Error returns err with its secrets hidden. If tracing has failed, any of its text may be one.
func (m Mask) Error(err error) error {
	for _, r := range m.renders {
		if err != nil && r.failure != nil {
			return fault.Errorf("it does not render, and the cause is not shown, because its secrets cannot be traced: %w", r.failure).
				At(fault.Position(err)).OfKind(err).WithFix("render it without its encrypted values to see the cause")
		}
	}
	wording := fault.Wording(err)
	return fault.Rewrite(err, func(text string) string { return m.textWith(text, wording) })
}
