package manifest

// Batch holds objects in order. Some are drafts, and some are printed already, as those from a cache are.
// Neither is turned into the other until that is asked for.
type Batch []batched

// batched is a draft if that has fields, and else an object.
type batched struct {
	draft  Draft
	object Object
}

// WithDrafts is append for some drafts.
func (b Batch) WithDrafts(drafts ...Draft) Batch {
	for _, draft := range drafts {
		b = append(b, batched{draft: draft})
	}
	return b
}

// WithObject is append for a printed object.
func (b Batch) WithObject(object Object) Batch { return append(b, batched{object: object}) }

// Set prints the drafts.
func (b Batch) Set() Set {
	set := make(Set, len(b))
	for i, item := range b {
		set[i] = item.object
		if item.draft.Fields != nil {
			set[i] = item.draft.Object()
		}
	}
	return set
}

// Drafts parses the printed objects.
func (b Batch) Drafts() []Draft {
	drafts := make([]Draft, len(b))
	for i, item := range b {
		drafts[i] = item.draft
		if item.draft.Fields == nil {
			drafts[i] = item.object.Draft()
		}
	}
	return drafts
}
