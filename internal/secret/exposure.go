package secret

import (
	"fmt"
	"slices"

	"gitops-build/internal/manifest"
)

// Exposure is a field that shows a secret, or text that was computed from one.
type Exposure struct {
	ID   manifest.ID
	Path manifest.Path
	// InKey is true if the secret is in the field's name.
	InKey  bool
	Source Source
	// IsUnconfirmed is true if no second render could tell whether the text is there by coincidence.
	IsUnconfirmed bool
}

// IsSealable reports whether sealing the object would encrypt the secret.
func (e Exposure) IsSealable() bool { return !e.InKey && isData(e.ID, e.Path) }

func isData(id manifest.ID, path manifest.Path) bool {
	top := path[0].Key
	return id.IsCore("Secret") && (top == "data" || top == "stringData") || id.IsCore("ConfigMap") && (top == "data" || top == "binaryData")
}

// Trace says where the secrets of a render went.
type Trace struct {
	Mask      Mask
	Exposures []Exposure
	// Failure, if not nil, says why there may be more exposures. The Mask then hides every value.
	Failure error
}

// Rerender renders the target again with the secrets that another Vault gives.
type Rerender func(*Vault) ([]manifest.Draft, error)

// certainLength is the length from which text in a Secret is not a coincidence.
const certainLength = 16

// Trace finds the secrets in the objects of a finished render. The user "shop" is not a leak in the namespace "shop",
// so what is found is cleared if it is still there in a render with other secrets. If that render fails, nothing
// is cleared. sealsSecrets spares it where the answer makes no difference.
func (v *Vault) Trace(drafts []manifest.Draft, public Public, sealsSecrets bool, rerender Rerender) Trace {
	secrets := newTraced(v.Tracer, public)
	secrets.adoptHashes(drafts)
	var certain, doubtful []sighting
	for field := range byField(secrets.sightings(drafts)) {
		if s := longest(field); s.ID.IsCore("Secret") && s.IsSealable() && (sealsSecrets || len(s.text) >= certainLength) {
			certain = append(certain, s)
		} else {
			doubtful = append(doubtful, field...)
		}
	}
	var cleared []sighting
	var err error
	if len(doubtful) > 0 && v.failure == nil {
		var others []manifest.Draft
		others, err = rerender(v.altered(secrets, doubtful))
		doubtful, cleared = clearCoincidences(doubtful, secrets.sightings(others))
	}
	if err != nil && v.program != "" {
		v.failure = fmt.Errorf("%s is given a secret, and the target does not render with other values that would show what it does with it", v.program)
	}
	trace := Trace{Mask: newMask(secrets, public, cleared, doubtful), Failure: v.failure}
	if v.failure != nil {
		doubtful = nil
	}
	trace.Exposures = slices.Concat(secrets.exposures(certain, false), secrets.exposures(doubtful, err != nil))
	return trace
}

// exposures returns one exposure for each field. Its source is that of the longest text that was found there.
func (r *traced) exposures(sightings []sighting, isUnconfirmed bool) []Exposure {
	var exposures []Exposure
	for field := range byField(sightings) {
		s := longest(field)
		for v := range r.secretValues(s.origin) {
			s.Source, s.IsUnconfirmed = v.Source, isUnconfirmed
			break
		}
		exposures = append(exposures, s.Exposure)
	}
	return exposures
}

// altered returns a Vault that alters each value from which one of the sightings may come. The other
// values stay, so that the templates are likelier to take the same branches.
func (v *Vault) altered(secrets *traced, sightings []sighting) *Vault {
	origins := make([]*origin, len(sightings))
	for i, s := range sightings {
		origins[i] = s.origin
	}
	other := v.keys.Vault(v.mode)
	other.alterations, other.originals = map[string]string{}, map[string]string{}
	for suspect := range secrets.secretValues(joinOrigins(origins)) {
		if _, isDone := other.alterations[suspect.decrypted]; !isDone {
			altered := alterValue(suspect.decrypted, func(text string) bool { return secrets.isPublic[text] })
			other.alterations[suspect.decrypted], other.originals[altered] = altered, suspect.decrypted
		}
	}
	return other
}
