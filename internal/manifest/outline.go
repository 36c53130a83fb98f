package manifest

import (
	"cmp"
	"errors"
	"sync"

	"gitops-build/internal/memo"
)

// Outline is a parsed document whose CRD schemas are set aside.
type Outline struct {
	// Whole is the document as it was given.
	Whole Document
	// Drafts are its objects. They hold a *Schema for each schema that is set aside.
	Drafts []Draft
	// short is the document with a token for each of those schemas.
	short Document
	// Trees returns the objects as nodes, which the caller must not change.
	Trees func() []Tree
}

func newOutline(whole, short Document, drafts []Draft) Outline {
	return Outline{Whole: whole, short: short, Drafts: drafts, Trees: sync.OnceValue(func() []Tree {
		// The items of a list have no text of their own.
		text := short.Text
		if len(drafts) > 1 {
			text = nil
		}
		trees := make([]Tree, len(drafts))
		for i, draft := range drafts {
			trees[i] = draft.Tree(text)
		}
		return trees
	})}
}

// DecodeMap reads text that holds one mapping, as Decode does.
func DecodeMap(text []byte) (Map, error) {
	values, err := Document{Text: text}.Decode()
	if err != nil {
		return nil, err
	}
	if len(values) == 1 {
		if fields, ok := values[0].(Map); ok {
			return fields, nil
		}
	}
	return nil, errors.New("not a mapping")
}

// Outline parses d. A schema that cannot be set aside with certainty is left in.
func (d Document) Outline() (Outline, error) {
	if short, blocks := d.CutSchemas(); len(blocks) > 0 {
		drafts, err := short.Drafts()
		if err == nil && len(drafts) == 1 && attachSchemas(drafts[0].Fields, blocks, readSchema) {
			return newOutline(d, short, drafts), nil
		}
	}
	drafts, err := d.Drafts()
	return newOutline(d, d, drafts), err
}

// CheckDuplicateKeys is that of the document, outside the schemas that are set aside.
func (o Outline) CheckDuplicateKeys() error {
	if o.short.CheckDuplicateKeys() == nil {
		return nil
	}
	// Only the whole document has the true line numbers.
	return o.Whole.CheckDuplicateKeys()
}

// Outlines is Outline for many documents, in parallel.
func Outlines(docs []Document) ([]Outline, error) { return parseEach(docs, Document.Outline) }

// parseEach parses documents in parallel. Its error is that of the first in order.
func parseEach[T any](docs []Document, parse func(Document) (T, error)) ([]T, error) {
	results := make([]T, len(docs))
	errs := make([]error, len(docs))
	memo.Each(len(docs), func(i int) { results[i], errs[i] = parse(docs[i]) })
	return results, cmp.Or(errs...)
}

// attachSchemas replaces each token by its Schema. It reports false if a token
// is anywhere else than a CRD's schema, or a block is not a mapping.
func attachSchemas(fields Map, blocks map[string][]byte, read schemaReader) bool {
	schemas := map[string]*Schema{}
	for _, holder := range schemaHolders(fields) {
		token := GetString(holder, SchemaKey)
		block, isCut := blocks[token]
		if !isCut {
			continue
		}
		if schemas[token] == nil {
			schema, err := read(token, block)
			if err != nil {
				return false
			}
			schemas[token] = schema
		}
		holder[SchemaKey] = schemas[token]
	}
	return len(schemas) > 0 && !holdsToken(fields)
}

// Clone returns a copy of the draft that can be edited on its own.
func (d Draft) Clone() Draft {
	d.Fields = Clone(d.Fields)
	return d
}
