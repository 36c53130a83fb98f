package workspace

import (
	"context"
	"path/filepath"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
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
		data, err := r.download(ctx, reference)
		return Content{Name: httpclient.Redact(reference), Data: data}, err
	}
	path := Join(dir, reference)
	data, err := r.ReadFile(path)
	return Content{Name: r.Name(path), Data: data}, err
}

// download fetches each URL once a run.
func (r *Reader) download(ctx context.Context, address string) ([]byte, error) {
	if err := r.goOnline(address); err != nil {
		return nil, err
	}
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

// goOnline must come before every use of the network. Remote content can change
// at any time, so a render that used it is never cached.
func (r *Reader) goOnline(address string) error {
	r.Unrepeatable()
	if r.offline || r.workspace.Offline {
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
