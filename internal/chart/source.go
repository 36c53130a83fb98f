package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"gitops-build/internal/cache"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/memo"
	"gitops-build/internal/oci"
	"gitops-build/internal/workspace"
)

// Ref asks for a chart in a repository.
type Ref struct {
	// Repository is an https or oci URL, or the name given to `helm repo add`.
	Repository string
	Name       string
	// Version is a version or range, or in a registry also a tag or digest.
	// Without one, the newest release is meant.
	Version string
	// Devel lets the newest be a pre-release.
	Devel bool
	// ConfigHome replaces Helm's directory of logins.
	ConfigHome string
	// PlainHTTP allows a registry without TLS.
	PlainHTTP bool
	// IsTag takes Version as a registry's tag, and never as a range.
	IsTag bool
}

// Options says how charts are fetched.
type Options struct {
	// Store keeps archives between runs. It may be nil.
	Store *cache.Cache
	// Offline forbids the network.
	Offline bool
	// Locked refuses a chart that the lock lacks.
	Locked bool
	// LockErr, if not nil, says why a lock that exists cannot be read. No chart is then downloaded.
	LockErr error
	// Update resolves ranges afresh, though the lock has them.
	Update  bool
	CAFiles []string
	// Insecure allows registries without TLS.
	Insecure bool
	// Provider is the cloud whose credentials open its registries, or "".
	Provider oci.Provider
}

// Source gets charts for one run, each of them once.
type Source struct {
	*downloads
	// Lock may be nil.
	Lock *Lock
}

type downloads struct {
	Options
	locals   memo.Map[string, onDisk]
	indexes  memo.Map[string, *index]
	listings memo.Map[string, listing]
	archives memo.Map[string, *Chart]
}

// NewSource returns a Source that has fetched nothing yet.
func NewSource(options Options, lock *Lock) *Source {
	return &Source{downloads: &downloads{Options: options}, Lock: lock}
}

// WithLock returns a Source that follows another lock, and shares s's downloads.
func (s *Source) WithLock(lock *Lock) *Source { return &Source{downloads: s.downloads, Lock: lock} }

// listing is a repository's word on where one version of a chart is.
type listing struct {
	version string
	// digest is what the repository claims for the archive. It may be empty.
	digest   string
	manifest string
	// firstLayer is as in Pin.
	firstLayer string
	download   func(context.Context) ([]byte, error)
}

// Remote gets a chart from a repository or registry. Unless the lock pins it,
// r is marked as unrepeatable.
func (s *Source) Remote(ctx context.Context, r *workspace.Reader, ref Ref) (*Chart, error) {
	ref, request := ref.request()
	locked, isLocked := s.Lock.find(request)
	if !isLocked {
		r.Unrepeatable()
	}
	var c *Chart
	var err error
	switch {
	case s.LockErr != nil:
		err = s.LockErr
	case isLocked && !s.Update:
		c, err = s.pinned(ctx, ref, locked)
	case s.Locked:
		err = fault.Errorf("it is not in %s, which --locked requires", LockName).
			OfKind(fault.ErrUsage).WithFix("run gitops-build lock with these targets and flags, and commit the file")
	case s.Offline:
		c, err = s.remembered(ctx, ref, request)
	default:
		if c, err = s.latest(ctx, ref, request); err == nil && isLocked && c.Pin.Resolved == locked.Resolved {
			err = checkDigest(c, locked)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s from %s: %w", ref.Name, ref.Version, request.Repository, err)
	}
	return c, nil
}

func (s *Source) pinned(ctx context.Context, ref Ref, pin Pin) (*Chart, error) {
	c, err := s.archive(ctx, pin, pin.digest(), func(ctx context.Context) ([]byte, error) {
		if s.Offline {
			return nil, errOffline()
		}
		ref.Version = pin.Resolved
		found, err := s.list(ctx, ref)
		if err != nil {
			return nil, err
		}
		return found.download(ctx)
	})
	if err != nil {
		return nil, err
	}
	return c.from(pin), checkDigest(c, pin)
}

func checkDigest(c *Chart, pin Pin) error {
	if c.Digest == pin.digest() {
		return nil
	}
	return fault.Errorf("version %s now has the digest %s, but %s has %s", pin.Resolved, c.Digest, LockName, pin.digest()).
		At(LockName, 0).WithFix("find out why it was republished; to accept it, delete its entry in %s and run gitops-build lock", LockName)
}

// remembered returns what the last run with a network got for this request.
func (s *Source) remembered(ctx context.Context, ref Ref, request Pin) (*Chart, error) {
	var pin Pin
	if data, ok := s.Store.Get(request.key()); !ok || json.Unmarshal(data, &pin) != nil {
		return nil, errOffline()
	}
	pin.Asked = request.Asked
	return s.pinned(ctx, ref, pin)
}

func errOffline() error {
	return fault.Errorf("it is not in the cache, and --offline forbids a download").
		OfKind(fault.ErrOffline).WithFix("run once without --offline, with the same --cache-dir")
}

func (s *Source) latest(ctx context.Context, ref Ref, pin Pin) (*Chart, error) {
	found, err := s.list(ctx, ref)
	if err != nil {
		return nil, err
	}
	pin.Resolved, pin.Manifest, pin.FirstLayer = found.version, found.manifest, found.firstLayer
	c, err := s.archive(ctx, pin, found.digest, found.download)
	if err != nil {
		return nil, err
	}
	pin.SHA256 = strings.TrimPrefix(c.Digest, "sha256:")
	if data, err := json.Marshal(pin); err == nil {
		s.Store.Put(pin.key(), data)
		s.Store.Put(Pin{Repository: pin.Repository, Name: pin.Name, Asked: pin.Resolved}.key(), data)
	}
	return c.from(pin), nil
}

func (s *Source) list(ctx context.Context, ref Ref) (listing, error) {
	return s.listings.Do(fmt.Sprint(ref), func() (listing, error) {
		if repository, ok := strings.CutPrefix(ref.Repository, "oci://"); ok {
			return s.listInRegistry(ctx, ref, repository+"/"+ref.Name)
		}
		return s.listInIndex(ctx, ref)
	})
}

// archive loads the stored archive that has this digest, else downloads one.
func (s *Source) archive(ctx context.Context, pin Pin, digest string, download func(context.Context) ([]byte, error)) (*Chart, error) {
	return s.archives.Do(strings.Join([]string{pin.Repository, pin.Name, pin.Resolved, digest}, "\x00"), func() (*Chart, error) {
		data, stored := s.Store.Blob(digest)
		if !stored {
			var err error
			if data, err = download(ctx); err != nil {
				return nil, err
			}
		}
		c, err := fromArchive("the download", data)
		if err == nil && !stored {
			s.Store.PutBlob(data)
		}
		return c, err
	})
}

func (c *Chart) from(pin Pin) *Chart {
	pinned := *c
	pinned.Pin = &pin
	return &pinned
}

// IsSettled reports whether ref means the same chart at every commit that has
// the same lock: it is locked, or names one version.
func (s *Source) IsSettled(ref Ref) bool {
	ref, request := ref.request()
	_, isLocked := s.Lock.find(request)
	return isLocked || IsExact(ref.Version)
}

// request fills in ref's defaults, and returns the part of a Pin that it decides.
func (ref Ref) request() (Ref, Pin) {
	if ref.Version == "" {
		ref.Version = "*"
		if ref.Devel {
			ref.Version = ">0.0.0-0"
		}
	}
	ref.Repository = strings.TrimRight(ref.Repository, "/")
	return ref, Pin{Repository: httpclient.Redact(ref.Repository), Name: ref.Name, Asked: ref.Version}
}
