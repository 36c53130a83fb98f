package manifest

import (
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Outline is a parsed document whose CRD schemas are set aside.
type Outline struct {
	// Whole is the document as it was given.
	Whole Document
	// Short is the document with a token for each schema.
	Short Document
	// Drafts are the objects in Short. They hold a *Schema for each token.
	Drafts []Draft
}

// BlockReader gives the meaning of the YAML text of one schema.
type BlockReader func(block []byte) (Map, error)

// ReadBlock is the BlockReader that reads as Decode does.
func ReadBlock(block []byte) (Map, error) {
	values, err := Document{Text: block}.Decode()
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

// Outline parses d. Schemas that cannot be set aside with certainty are left in,
// as are all if read is nil.
func (d Document) Outline(read BlockReader) (Outline, error) {
	if short, blocks := d.CutSchemas(); read != nil && len(blocks) > 0 {
		if drafts, err := short.Drafts(); err == nil && attachSchemas(drafts, blocks, read) {
			return Outline{Whole: d, Short: short, Drafts: drafts}, nil
		}
	}
	drafts, err := d.Drafts()
	return Outline{Whole: d, Short: d, Drafts: drafts}, err
}

// Outlines is Outline for many documents, in parallel.
func Outlines(docs []Document, read BlockReader) ([]Outline, error) {
	outlines := make([]Outline, len(docs))
	errs := make([]error, len(docs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, doc := range docs {
		work := func() error {
			outlines[i], errs[i] = doc.Outline(read)
			return nil
		}
		// A small document is done sooner than a goroutine's stack has grown.
		if len(doc.Text) < 16<<10 || !group.TryGo(work) {
			_ = work()
		}
	}
	_ = group.Wait() // The first error in order is wanted, not the first in time.
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return outlines, nil
}

// attachSchemas replaces each token by its Schema. It reports false if a token
// is anywhere else than a CRD's schema, or a block is not a mapping.
func attachSchemas(drafts []Draft, blocks map[string][]byte, read BlockReader) bool {
	if len(drafts) != 1 {
		return false
	}
	holders := SchemaHolders(drafts[0].Fields)
	schemas := map[string]func() (*Schema, error){}
	for token, block := range blocks {
		schemas[token] = sync.OnceValues(func() (*Schema, error) { return readSchema(token, block, read) })
	}
	for _, holder := range holders {
		token := GetString(holder, SchemaKey)
		if schemas[token] == nil {
			continue
		}
		schema, err := schemas[token]()
		if err != nil {
			return false
		}
		holder[SchemaKey] = schema
	}
	return len(Schemas(drafts[0].Fields)) > 0 && !HoldsToken(drafts[0].Fields)
}

func readSchema(token string, block []byte, read BlockReader) (*Schema, error) {
	fields, err := read(block)
	if err != nil {
		return nil, err
	}
	return NewSchema(token, fields), nil
}

// Clone returns a copy of the draft that can be edited on its own.
func (d Draft) Clone() Draft {
	d.Fields = Clone(d.Fields)
	return d
}
