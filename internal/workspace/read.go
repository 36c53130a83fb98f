package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/lock"
)

// Content is a file that was read from disk or downloaded.
type Content struct {
	// Name is the path or URL as messages give it.
	Name string
	// Data is shared, and must not be changed.
	Data []byte
}

// Join returns the path that reference means when it is written in dir.
func Join(dir, reference string) string {
	if filepath.IsAbs(reference) || reference == Stdin && dir == "" {
		return filepath.Clean(reference)
	}
	return filepath.Join(dir, reference)
}

// Read returns a file that the user named by URL, or by a path from dir.
func (r *Reader) Read(ctx context.Context, dir, reference string) (Content, error) {
	if httpclient.IsURL(reference) {
		data, err := r.readPinned(ctx, reference)
		return Content{Name: httpclient.Redact(reference), Data: data}, err
	}
	path := Join(dir, reference)
	data, err := r.ReadFile(path)
	return Content{Name: r.Name(path), Data: data}, err
}

// fileRequest returns how the lock knows a URL. A hash stands for a parameter that may be a token, since it may just as
// well choose the file.
func fileRequest(address string) lock.Remote {
	shown := httpclient.Redact(address)
	if _, query, _ := strings.Cut(address, "?"); !strings.HasSuffix(shown, query) {
		shown += fmt.Sprintf("#%.16x", sha256.Sum256([]byte(query)))
	}
	return lock.Remote{URL: shown}
}

// IsPinned reports whether the lock has a file for a URL.
func (r *Reader) IsPinned(address string) bool {
	_, isPinned := r.Lock().File.Remote(fileRequest(address))
	return isPinned
}

// readPinned returns the file at a URL, which must be the one that the lock has for it.
func (r *Reader) readPinned(ctx context.Context, address string) ([]byte, error) {
	r.Unrepeatable()
	found := fileRequest(address)
	pin, err := r.Lock().Follow(found)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", found, err)
	}
	if data, isStored := r.workspace.Store.Blob("sha256:" + pin.SHA256); isStored {
		r.pins.AddRemote(pin)
		return data, nil
	}
	data, err := r.Download(ctx, address)
	if err != nil {
		return nil, err
	}
	found.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
	if pin.SHA256 != "" && pin != found {
		return nil, fault.Errorf("%s now has the digest sha256:%s, but %s has sha256:%s",
			found, found.SHA256, lock.Name, pin.SHA256).At(lock.Name, 0).OfKind(fault.ErrEnvironment).
			WithFix("review what has changed there, and accept it with gitops-build lock --update")
	}
	if pin == found || r.Lock().IsWriting {
		r.workspace.Store.PutBlob(data)
	}
	r.pins.AddRemote(found)
	return data, nil
}

// Download returns what a URL serves now, whatever the lock says. It only tells what kind of address that is, since
// an input must come from Read. Each URL is fetched once a run.
func (r *Reader) Download(ctx context.Context, address string) ([]byte, error) {
	if err := r.goOnline(address); err != nil {
		return nil, err
	}
	address = r.scope.Mirrors.Rewrite(address)
	return r.workspace.downloads.Do(address, func() ([]byte, error) {
		client, err := httpclient.NewClient(ctx, httpclient.TLS{CAFiles: r.workspace.CAFiles})
		if err != nil {
			return nil, err
		}
		data, err := httpclient.Get(ctx, client, httpclient.Request{URL: address})
		if err != nil {
			return nil, fault.Errorf("%w", err).WithFix("check the address")
		}
		return data, nil
	})
}

// IsOffline reports whether the network is forbidden.
func (r *Reader) IsOffline() bool { return r.offline || r.workspace.Offline }

// goOnline must come before every use of the network. Remote content can change
// at any time, so a render that used it is never cached.
func (r *Reader) goOnline(address string) error {
	r.Unrepeatable()
	if r.IsOffline() {
		return fault.Errorf("%s is remote, and --offline forbids a download", httpclient.Redact(address)).
			OfKind(fault.ErrOffline).WithFix("commit a copy of it, or drop --offline")
	}
	return nil
}

// Offline returns a Reader that refuses the network, and shares r's record.
func (r *Reader) Offline() *Reader {
	offline := *r
	offline.offline = true
	return &offline
}
