package manifest

import (
	"bytes"
	"fmt"
	"io"
)

// Draft is an object that is still being rendered, and may be edited.
type Draft struct {
	Fields Map
	// Origin is the template or file that the object came from.
	Origin string
	// Line is where the object starts in Origin, or 0 if that is not known.
	Line int
	// NoPrune is true for what Helm never deletes, such as a chart's crds directory.
	NoPrune bool
	// FilledNamespace is the namespace that the object was given because its
	// chart left it out.
	FilledNamespace string
	// Owner names the Kustomization or ResourceSet that applies the object, as OwnerOf gives it, if the target is a
	// cluster. With stages, it is the stage.
	Owner string
	// IsPrivate is true if a decrypted or a generated value may have gone into an object that Flux applies.
	// No cache keeps what is made from it.
	IsPrivate bool
}

// ID returns the draft's current identity.
func (d Draft) ID() ID { return IDOf(d.Fields) }

// Annotation returns one annotation, or "".
func (d Draft) Annotation(key string) string {
	return GetString(d.Fields, "metadata", "annotations", key)
}

// Annotate sets one annotation.
func (d Draft) Annotate(key, value string) { Put(d.Fields, value, "metadata", "annotations", key) }

// Object prints the draft.
func (d Draft) Object() Object {
	return Object{ID: d.ID(), Origin: d.Origin, Line: d.Line, Owner: d.Owner, NoPrune: d.NoPrune, YAML: Print(d.Fields)}
}

// Object is a finished Kubernetes object. It is kept in its printed form, so
// that equal objects have equal bytes and cost nothing to compare or write.
type Object struct {
	ID     ID
	Origin string
	Line   int
	Owner  string
	// NoPrune is as in Draft.
	NoPrune bool `json:",omitempty"`
	// YAML is the output of Print. It must not be changed.
	YAML []byte `json:"-"`
}

// Fields returns a fresh copy of the object's fields.
func (o Object) Fields() Map {
	fields, err := decodeBlocks(o.YAML)
	if err != nil {
		panic(fmt.Sprintf("%s does not hold the output of Print", o.ID))
	}
	return fields
}

// Draft is the reverse of Draft.Object. It sets the schemas of a CRD aside without reading them.
func (o Object) Draft() Draft {
	draft := Draft{Origin: o.Origin, Line: o.Line, Owner: o.Owner, NoPrune: o.NoPrune}
	if o.ID.IsCRD() {
		short, blocks := Document{Text: o.YAML}.CutSchemas()
		draft.Fields, _ = decodeBlocks(short.Text) // A cut that breaks the text leaves no place for its token.
		if attachSchemas(draft.Fields, blocks, printedSchema) {
			return draft
		}
	}
	draft.Fields = o.Fields()
	return draft
}

// With returns the object with other fields.
func (o Object) With(fields Map) Object {
	return Draft{Fields: fields, Origin: o.Origin, Line: o.Line, Owner: o.Owner, NoPrune: o.NoPrune}.Object()
}

// Set is a target's objects, in order.
type Set []Object

// Finish prints drafts.
func Finish(drafts []Draft) Set {
	set := make(Set, len(drafts))
	for i, draft := range drafts {
		set[i] = draft.Object()
	}
	return set
}

// Drafts is the reverse of Finish.
func (s Set) Drafts() []Draft {
	drafts := make([]Draft, len(s))
	for i, object := range s {
		drafts[i] = object.Draft()
	}
	return drafts
}

// Blobs returns the YAML of each object, which its JSON leaves out.
func (s Set) Blobs() []*[]byte {
	blobs := make([]*[]byte, len(s))
	for i := range s {
		blobs[i] = &s[i].YAML
	}
	return blobs
}

// WriteTo writes the set as one YAML stream.
func (s Set) WriteTo(w io.Writer) (int64, error) {
	var total int64
	for i, object := range s {
		parts := [][]byte{[]byte("---\n"), object.YAML}
		if i == 0 {
			parts = parts[1:]
		}
		for _, part := range parts {
			n, err := w.Write(part)
			total += int64(n)
			if err != nil {
				return total, err
			}
		}
	}
	return total, nil
}

// YAML returns the set as one YAML stream.
func (s Set) YAML() []byte {
	var b bytes.Buffer
	_, _ = s.WriteTo(&b) // A bytes.Buffer never fails.
	return b.Bytes()
}

// ByID indexes the set.
func (s Set) ByID() map[ID]Object {
	index := make(map[ID]Object, len(s))
	for _, object := range s {
		index[object.ID] = object
	}
	return index
}

// CRDs returns the CustomResourceDefinitions of the set.
func (s Set) CRDs() Set {
	var crds Set
	for _, object := range s {
		if object.ID.IsCRD() {
			crds = append(crds, object)
		}
	}
	return crds
}

// CheckUnique fails if two objects have one identity, since a cluster would
// keep only one of them.
func (s Set) CheckUnique() error {
	seen := make(map[ID]Object, len(s))
	for _, object := range s {
		if first, ok := seen[object.ID]; ok && first.Owner == object.Owner {
			at := Document{File: object.Origin, Line: object.Line}
			return at.errorf("remove or rename one of the two", "%s is also defined in %s", object.ID, first.Origin)
		}
		seen[object.ID] = object
	}
	return nil
}
