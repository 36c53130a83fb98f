package cache

import "gitops-build/internal/memo"

// Table keeps Values in memory for one run, and in a Cache between runs. They are shared, and must not be changed.
// The zero value keeps them only in memory.
type Table[T any, V interface {
	*T
	Value
}] struct {
	// Store may be nil.
	Store  *Cache
	loaded memo.Map[string, V]
}

// Do returns the Value for key. If there is none, it calls work, which also says whether its result may be kept.
// Work that is kept is done once, however many goroutines ask for it.
func (t *Table[T, V]) Do(key string, work func() (value V, mayKeep bool)) V {
	var own V
	hasWorked := false
	kept, _ := t.loaded.Do(key, func() (V, error) {
		if stored := V(new(T)); t.Store.Load(key, stored) {
			return stored, nil
		}
		var mayKeep bool
		own, mayKeep = work()
		hasWorked = true
		if !mayKeep {
			return nil, nil
		}
		t.Store.Save(key, own)
		return own, nil
	})
	if kept != nil {
		return kept
	}
	if !hasWorked {
		own, _ = work()
	}
	return own
}
