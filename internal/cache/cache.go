// Package cache keeps bytes on disk between runs. Entries are written whole or
// not at all and are checked when read, so a damaged one is only a miss.
package cache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"gitops-build/internal/disk"
	"gitops-build/internal/host"
)

// Cache is one directory of entries. A nil Cache holds nothing.
type Cache struct {
	dir     string
	written atomic.Bool
}

// Dir returns the directory that holds every cache: the one asked for, else
// GITOPS_BUILD_CACHE, else the user's. It is "" if the user has none.
func Dir(h host.Host, asked string) string {
	if dir := cmp.Or(asked, h.Getenv("GITOPS_BUILD_CACHE")); dir != "" {
		return h.Path(dir)
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "gitops-build")
	}
	return ""
}

// Open returns the cache of this name in dir, or nil if dir is "".
func Open(dir, name string) *Cache {
	if dir == "" {
		return nil
	}
	return &Cache{dir: filepath.Join(dir, name)}
}

// Digest returns "sha256:" and the hash of data in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Get returns the entry for key.
func (c *Cache) Get(key string) ([]byte, bool) {
	entry, ok := c.read(Digest([]byte(key)))
	if !ok || len(entry) < sha256.Size {
		return nil, false
	}
	data := entry[sha256.Size:]
	return data, bytes.Equal(entry[:sha256.Size], checksum(key, data))
}

// Put stores an entry, given in parts. A cache that cannot be written only
// makes later runs slower, so it reports no error.
func (c *Cache) Put(key string, parts ...[]byte) {
	c.write(Digest([]byte(key)), append([][]byte{checksum(key, parts...)}, parts...))
}

func checksum(key string, parts ...[]byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

// Blob returns the content that has this Digest.
func (c *Cache) Blob(digest string) ([]byte, bool) {
	data, ok := c.read(digest)
	return data, ok && Digest(data) == digest
}

// PutBlob stores content under its Digest.
func (c *Cache) PutBlob(data []byte) { c.write(Digest(data), [][]byte{data}) }

func (c *Cache) path(digest string) string {
	return filepath.Join(c.dir, filepath.Base(digest[min(len("sha256:"), len(digest)):]))
}

func (c *Cache) read(digest string) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	data, err := os.ReadFile(c.path(digest))
	if err != nil {
		return nil, false
	}
	// Trim drops the entries that were used longest ago.
	_ = os.Chtimes(c.path(digest), time.Time{}, time.Now())
	return data, true
}

func (c *Cache) write(digest string, parts net.Buffers) {
	// Rendered Secrets and private charts are for this user alone.
	if c == nil || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	c.written.Store(true)
	if info, err := os.Lstat(c.path(digest)); err == nil && !info.Mode().IsRegular() {
		_ = os.RemoveAll(c.path(digest))
	}
	_ = disk.Write(c.path(digest), &parts)
}

// Trim drops the entries used longest ago until the rest fit in limit bytes.
// It does nothing unless this Cache has written an entry.
func (c *Cache) Trim(limit int64) {
	if c == nil || !c.written.Load() {
		return
	}
	for _, path := range disk.Leftovers(c.dir, "") {
		disk.RemoveIfAbandoned(path)
	}
	entries, _ := os.ReadDir(c.dir)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if limit -= file.Size(); limit < 0 {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
