package cache_test

import (
	"testing"

	"gitops-build/internal/cache"
)

type entry struct {
	Name string
	Text cache.Blob
}

func (e *entry) Blobs() []*[]byte { return []*[]byte{&e.Text.Data} }

func TestATableKeepsOnlyWhatMayBeKept(t *testing.T) {
	for mayKeep, wantCalls := range map[bool]int{true: 1, false: 4} {
		store := cache.Open(t.TempDir(), "table")
		calls := 0
		work := func() (*entry, bool) {
			calls++
			return &entry{Name: "web", Text: cache.Blob{Data: []byte("\xff\x00")}}, mayKeep
		}
		// Each table stands for a run.
		for range 2 {
			table := cache.Table[entry, *entry]{Store: store}
			for range 2 {
				if got := table.Do("key", work); got.Name != "web" || string(got.Text.Data) != "\xff\x00" {
					t.Errorf("got %+v", got)
				}
			}
		}
		if calls != wantCalls {
			t.Errorf("with mayKeep %t, the work was done %d times, want %d", mayKeep, calls, wantCalls)
		}
	}
}
