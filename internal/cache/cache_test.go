package cache_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gitops-build/internal/cache"
)

func TestTrimDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	c := cache.Open(dir, "test")
	for _, key := range []string{"used", "unused"} {
		c.Put(key, make([]byte, 1000))
		path := filepath.Join(dir, "test", strings.TrimPrefix(cache.Digest([]byte(key)), "sha256:"))
		if err := os.Chtimes(path, time.Time{}, time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
	}
	c.Get("used")
	c.Trim(1500)
	_, hasUsed := c.Get("used")
	if _, hasUnused := c.Get("unused"); !hasUsed || hasUnused {
		t.Errorf("the used entry is kept: %v; the unused one: %v", hasUsed, hasUnused)
	}
}
