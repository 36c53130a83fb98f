// Package fetch downloads the Git repositories and OCI artifacts that Flux's sources name. It follows the lock, and
// keeps each revision in the cache.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"

	"gitops-build/internal/cache"
	"gitops-build/internal/fault"
	"gitops-build/internal/lock"
	"gitops-build/internal/memo"
	"gitops-build/internal/oci"
	"gitops-build/internal/workspace"
)

// Fetcher downloads each revision once a run. The zero value keeps nothing on disk. It is safe for concurrent use.
type Fetcher struct {
	// Store keeps revisions between runs. It may be nil.
	Store *cache.Cache
	// Access says how to reach registries. Its Creds are not used, since a repository chooses the host.
	Access oci.Access

	newest    memo.Map[string, string]
	snapshots memo.Map[string, Files]
}

// Files holds the regular files of a revision, by their slash-separated paths. It is shared, and must not be changed.
type Files map[string][]byte

// Snapshot is one revision of a source.
type Snapshot struct {
	// Revision is a commit, or the hash of an OCI manifest, in hex. Key is equal for Snapshots with the same files.
	Revision, Key string
	Files         Files
}

// origin is a source as its server has it.
type origin interface {
	// pin returns the entry of the lock for a revision. With "", that is the request alone.
	pin(revision string) lock.Remote
	// variant names the settings that change which files a revision has.
	variant() string
	// fixed returns the revision if the source names it outright, and else "".
	fixed() string
	newest(ctx context.Context) (revision string, err error)
	download(ctx context.Context, revision string) (Files, error)
}

func (f *Fetcher) get(ctx context.Context, r *workspace.Reader, o origin) (Snapshot, error) {
	r.Unrepeatable()
	revision, err := f.revision(ctx, r, o)
	if err != nil {
		return Snapshot{}, fmt.Errorf("%s: %w", o.pin(""), err)
	}
	key := fmt.Sprintf("source %s %s %s", o.pin("").URL, revision, o.variant())
	files, err := f.snapshots.Do(fmt.Sprint(key, r.IsOffline(), r.Mirrors()), func() (Files, error) {
		return f.load(ctx, r, o, revision, key)
	})
	if err != nil {
		return Snapshot{}, fmt.Errorf("%s: %w", o.pin(""), err)
	}
	if o.fixed() == "" {
		r.Pins().AddRemote(o.pin(revision))
	}
	return Snapshot{Revision: revision, Key: cache.Digest([]byte(key)), Files: files}, nil
}

// revision takes the source's own word first, then the lock's, and then the server's.
// Under --offline, that is what the server has said last.
func (f *Fetcher) revision(ctx context.Context, r *workspace.Reader, o origin) (string, error) {
	if revision := o.fixed(); revision != "" {
		return revision, nil
	}
	pin, err := r.Lock().Follow(o.pin(""))
	if revision := cmp.Or(pin.Commit, pin.SHA256); err != nil || revision != "" {
		return revision, err
	}
	// The store keeps only a hash of a key, which may hold a decrypted variable.
	key := "newest " + o.pin("").String()
	if r.IsOffline() {
		revision, isStored := f.Store.Get(key)
		if !isStored {
			return "", errOffline()
		}
		return string(revision), nil
	}
	return f.newest.Do(fmt.Sprint(key, r.Mirrors()), func() (string, error) {
		revision, err := o.newest(ctx)
		if err == nil {
			f.Store.Put(key, []byte(revision))
		}
		return revision, err
	})
}

func (f *Fetcher) load(ctx context.Context, r *workspace.Reader, o origin, revision, key string) (Files, error) {
	var stored Files
	if data, isStored := f.Store.Get(key); isStored && gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) == nil {
		return stored, nil
	}
	if r.IsOffline() {
		return nil, errOffline()
	}
	files, err := o.download(ctx, revision)
	if _, isPinned := r.Lock().File.Remote(o.pin("")); err != nil && isPinned {
		return nil, fault.Errorf("the revision that %s has for it: %w", lock.Name, err).
			WithFix("check your credentials; if the revision is gone, run gitops-build lock --update")
	} else if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(files); err != nil {
		return nil, err
	}
	f.Store.Put(key, encoded.Bytes())
	return files, nil
}

func errOffline() error {
	return fault.Errorf("it is not in the cache, and --offline forbids a download").
		OfKind(fault.ErrOffline).WithFix("run once without --offline, with the same --cache-dir")
}

const unreachableFix = "check the address and your credentials; if only the cluster can reach it, " +
	"give a copy with --mirror or --local-sources"
