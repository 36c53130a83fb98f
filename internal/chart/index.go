package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v2"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// index is an https repository's index.yaml, with the way to reach it.
type index struct {
	APIVersion string                  `yaml:"apiVersion"`
	Entries    map[string][]indexEntry `yaml:"entries"`

	repository repository
	base       *url.URL
	client     *http.Client
}

// archiveAccept is the Accept header that Helm sends for a chart. GitHub's asset API answers with JSON without it.
const archiveAccept = "application/gzip,application/octet-stream"

type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (s *Source) listInIndex(ctx context.Context, ref Ref) (listing, error) {
	idx, err := s.indexes.Do(ref.Repository+"\x00"+ref.ConfigHome, func() (*index, error) { return s.fetchIndex(ctx, ref) })
	if err != nil {
		return listing{}, err
	}
	var versions []string
	for _, entry := range idx.Entries[ref.Name] {
		versions = append(versions, entry.Version)
	}
	if len(versions) == 0 {
		return listing{}, fault.Errorf("the repository has no chart of that name").WithFix("check the name with helm search repo")
	}
	version, err := Choose(versions, ref.Version)
	if err != nil {
		return listing{}, err
	}
	entry := idx.Entries[ref.Name][slices.Index(versions, version)]
	if len(entry.URLs) == 0 {
		return listing{}, fault.Errorf("the repository lists no download for version %s", version).WithFix("choose another version")
	}
	address := entry.URLs[0]
	if strings.Contains(address, "://") {
		address = ref.mirrors.Rewrite(address)
	}
	// Some repositories keep their index, and have moved the archives to a registry.
	if location, ok := strings.CutPrefix(address, "oci://"); ok {
		if i := strings.LastIndex(location, ":"); i > strings.LastIndex(location, "/") {
			location = location[:i]
		}
		ref.Version = version
		return s.listInRegistry(ctx, ref, location)
	}
	return listing{
		version: version, digest: "sha256:" + strings.TrimPrefix(entry.Digest, "sha256:"),
		download: func(ctx context.Context) ([]byte, error) { return idx.get(ctx, address, archiveAccept) },
	}, nil
}

func (s *Source) fetchIndex(ctx context.Context, ref Ref) (*index, error) {
	repo, err := findRepository(ref)
	if err != nil {
		return nil, err
	}
	idx := &index{repository: repo}
	if idx.base, err = url.Parse(repo.URL); err != nil || !httpclient.IsURL(repo.URL) {
		return nil, fault.Errorf("that is not a repository's address").WithFix("start it with https:// or oci://")
	}
	idx.base = idx.base.JoinPath("/")
	options := httpclient.TLS{CAFiles: s.CAFiles, CertFile: repo.CertFile, KeyFile: repo.KeyFile, SkipVerify: repo.SkipVerify}
	if repo.CAFile != "" {
		options.CAFiles = append(slices.Clip(s.CAFiles), repo.CAFile)
	}
	if idx.client, err = httpclient.NewClient(ctx, options); err != nil {
		return nil, err
	}
	data, err := idx.get(ctx, "index.yaml", "")
	if err != nil {
		return nil, err
	}
	// As in Helm, JSON gets a JSON parser: YAML has no surrogate pairs.
	unmarshal := yaml.Unmarshal
	if json.Valid(data) {
		unmarshal = json.Unmarshal
	}
	if err := unmarshal(data, idx); err != nil || idx.APIVersion == "" {
		return nil, fault.Errorf("its index.yaml is not a chart index").WithFix("give the address that helm repo add takes")
	}
	return idx, nil
}

// get downloads a URL of the index. The login goes to the repository's own host only.
func (idx *index) get(ctx context.Context, reference, accept string) ([]byte, error) {
	address, err := idx.base.Parse(reference)
	if err != nil {
		return nil, fmt.Errorf("the repository lists a download that is not a URL")
	}
	var login *url.Userinfo
	sameHost := httpclient.SameHost(idx.base, address)
	if sameHost && address.RawQuery == "" {
		address.RawQuery = idx.base.RawQuery
	}
	if sameHost || idx.repository.PassCredentials {
		if login = idx.base.User; idx.repository.Username != "" {
			login = url.UserPassword(idx.repository.Username, idx.repository.Password)
		}
	}
	data, err := httpclient.Get(ctx, idx.client, httpclient.Request{URL: address.String(), Login: login, Accept: accept})
	if status, ok := errors.AsType[httpclient.StatusError](err); ok {
		if status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden {
			return nil, fault.Errorf("%w", err).WithFix("log in with helm repo add NAME %s --username USER --password-stdin", httpclient.Redact(idx.repository.URL))
		}
		return nil, fault.Errorf("%w", err).WithFix("check the repository's address, then run again")
	}
	return data, err
}
