package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"gitops-build/internal/cache"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/lock"
	"gitops-build/internal/memo"
	"gitops-build/internal/mirror"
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
	// TagFilter is a regular expression that a tag in a range must match. SkipsPrefixedTags leaves out a tag such as
	// v1.2.3.
	TagFilter         string
	SkipsPrefixedTags bool

	mirrors mirror.List
}

// Options says how charts are fetched.
type Options struct {
	// Store keeps archives between runs. It may be nil.
	Store *cache.Cache
	// Offline forbids the network.
	Offline bool
	CAFiles []string
	// Insecure allows registries without TLS.
	Insecure bool
	// Provider is the cloud whose credentials open its registries, or "".
	Provider oci.Provider
}

// Source gets charts for one run, each of them once.
type Source struct {
	Options
	locals      memo.Map[string, onDisk]
	directories memo.Map[string, *Chart]
	indexes     memo.Map[string, *index]
	listings    memo.Map[string, listing]
	archives    memo.Map[string, *Chart]
	schemas     memo.Map[string, []byte]
}

// NewSource returns a Source that has fetched nothing yet.
func NewSource(options Options) *Source { return &Source{Options: options} }

// listing is a repository's word on where one version of a chart is.
type listing struct {
	version string
	// digest is what the repository claims for the archive. It may be empty.
	digest   string
	manifest string
	// firstLayer is as in lock.Chart.
	firstLayer string
	download   func(context.Context) ([]byte, error)
}

// Remote gets a chart from a repository or registry. Unless the lock pins it,
// r is marked as unrepeatable.
func (s *Source) Remote(ctx context.Context, r *workspace.Reader, ref Ref) (*Chart, error) {
	ref, request := ref.request()
	ref.mirrors = r.Mirrors()
	policy := r.Lock()
	locked, isLocked := policy.File.Chart(request)
	if !isLocked {
		r.Unrepeatable()
	}
	var c *Chart
	var err error
	switch {
	case policy.Err != nil:
		err = policy.Err
	case isLocked && !policy.Update:
		c, err = s.pinned(ctx, ref, locked)
	case policy.IsRequired:
		err = lock.ErrNotPinned()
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
	r.Pins().AddChart(*c.Pin)
	return c, nil
}

func (s *Source) pinned(ctx context.Context, ref Ref, pin lock.Chart) (*Chart, error) {
	c, err := s.archive(ctx, pin, pin.Digest(), func(ctx context.Context) ([]byte, error) {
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

func checkDigest(c *Chart, pin lock.Chart) error {
	if c.Digest == pin.Digest() {
		return nil
	}
	return fault.Errorf("version %s now has the digest %s, but %s has %s",
		pin.Resolved, c.Digest, lock.Name, pin.Digest()).At(lock.Name, 0).
		WithFix("find out why it was republished; to accept it, delete its entry in %s and run gitops-build lock",
			lock.Name)
}

// remembered returns what the last run with a network got for this request.
func (s *Source) remembered(ctx context.Context, ref Ref, request lock.Chart) (*Chart, error) {
	var pin lock.Chart
	if data, ok := s.Store.Get(storeKey(request, request.Asked)); !ok || json.Unmarshal(data, &pin) != nil {
		return nil, errOffline()
	}
	pin.Repository = request.Repository
	pin.Name = request.Name
	pin.Asked = request.Asked
	pin.Resolved = cmp.Or(pin.Resolved, request.Asked)
	return s.pinned(ctx, ref, pin)
}

func errOffline() error {
	return fault.Errorf("it is not in the cache, and --offline forbids a download").
		OfKind(fault.ErrOffline).WithFix("run once without --offline, with the same --cache-dir")
}

func (s *Source) latest(ctx context.Context, ref Ref, pin lock.Chart) (*Chart, error) {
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
	s.remember(pin, pin.Asked)
	s.remember(pin, pin.Resolved)
	return c.from(pin), nil
}

// storeKey names the answer to a request. The store keeps only a hash of it.
func storeKey(request lock.Chart, version string) string {
	return request.Repository + "\x00" + request.Name + "\x00" + version
}

// remember stores the answer for a version or range. It leaves out the request, which may hold a decrypted variable.
func (s *Source) remember(pin lock.Chart, version string) {
	answer := lock.Chart{SHA256: pin.SHA256, Manifest: pin.Manifest, FirstLayer: pin.FirstLayer}
	if pin.Resolved != version {
		answer.Resolved = pin.Resolved
	}
	data, _ := json.Marshal(answer) // It holds only strings.
	s.Store.Put(storeKey(pin, version), data)
}

func (s *Source) list(ctx context.Context, ref Ref) (listing, error) {
	return s.listings.Do(fmt.Sprint(ref), func() (listing, error) {
		if ref.ConfigHome != "" {
			if err := disk.WriteOut(ref.ConfigHome); err != nil {
				return listing{}, err
			}
		}
		if repository, ok := strings.CutPrefix(ref.mirrors.Rewrite(ref.Repository+"/"+ref.Name), "oci://"); ok {
			return s.listInRegistry(ctx, ref, repository)
		}
		ref.Repository = ref.mirrors.Rewrite(ref.Repository)
		return s.listInIndex(ctx, ref)
	})
}

// archive loads the stored archive that has this digest, else downloads one.
func (s *Source) archive(
	ctx context.Context, pin lock.Chart, digest string, download func(context.Context) ([]byte, error),
) (*Chart, error) {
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

func (c *Chart) from(pin lock.Chart) *Chart {
	pinned := *c
	pinned.Pin = &pin
	return &pinned
}

// IsSettled reports whether ref means the same chart at every commit that has
// the same lock: it is locked, or names one version.
func (ref Ref) IsSettled(file *lock.File) bool {
	ref, request := ref.request()
	_, isLocked := file.Chart(request)
	return isLocked || IsExact(ref.Version)
}

// request fills in ref's defaults, and returns the part of a pin that it decides.
func (ref Ref) request() (Ref, lock.Chart) {
	if ref.Version == "" {
		ref.Version = "*"
		if ref.Devel {
			ref.Version = ">0.0.0-0"
		}
	}
	ref.Repository = strings.TrimRight(ref.Repository, "/")
	asked := ref.Version
	if ref.TagFilter != "" {
		asked += " matching " + ref.TagFilter
	}
	return ref, lock.Chart{Repository: httpclient.Redact(ref.Repository), Name: ref.Name, Asked: asked}
}
