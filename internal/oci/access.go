package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// Access says how to reach a registry.
type Access struct {
	// Creds is user:password, or a token. It comes before every other login.
	Creds string
	// ConfigFile is a file in Docker's format that comes before Docker's own.
	ConfigFile string
	CAFiles    []string
	// Insecure allows plain HTTP to a host other than loopback.
	Insecure bool
}

// Registry returns a client for host/path.
func (a Access) Registry(ctx context.Context, repository string) (*remote.Repository, error) {
	repo, err := remote.NewRepository(repository)
	if err != nil {
		return nil, fault.Errorf("%s does not name a repository", httpclient.Redact(registryScheme+repository)).
			WithFix("write it as oci://host/path, in lower case")
	}
	client, err := httpclient.NewClient(httpclient.TLS{CAFiles: a.CAFiles})
	if err != nil {
		return nil, err
	}
	repo.Client = &auth.Client{
		Client: client, Cache: auth.NewCache(), Credential: a.credential,
		Header: http.Header{"User-Agent": {"gitops-build"}},
	}
	// Few registries let a client delete the referrers index that it replaces.
	repo.SkipReferrersGC = true
	host := repo.Reference.Host()
	repo.PlainHTTP = (a.Insecure || httpclient.IsLoopback(host)) && !speaksTLS(ctx, client, host)
	return repo, nil
}

func speaksTLS(ctx context.Context, client *http.Client, host string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/v2/", nil)
	if err != nil {
		return true
	}
	resp, err := client.Do(req)
	if err == nil {
		_ = resp.Body.Close()
		return true
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

func (a Access) credential(ctx context.Context, host string) (auth.Credential, error) {
	if user, password, ok := strings.Cut(a.Creds, ":"); ok {
		return auth.Credential{Username: user, Password: password}, nil
	} else if a.Creds != "" {
		return auth.Credential{AccessToken: a.Creds}, nil
	}
	stores := []func() (*credentials.DynamicStore, error){
		func() (*credentials.DynamicStore, error) {
			return credentials.NewStore(a.ConfigFile, credentials.StoreOptions{})
		},
		func() (*credentials.DynamicStore, error) {
			return credentials.NewStoreFromDocker(credentials.StoreOptions{})
		},
	}
	if a.ConfigFile == "" {
		stores = stores[1:]
	}
	if _, err := os.UserHomeDir(); err != nil && os.Getenv("DOCKER_CONFIG") == "" {
		stores = stores[:len(stores)-1]
	}
	for _, open := range stores {
		login, err := storedLogin(ctx, open, host)
		if err != nil || login != auth.EmptyCredential {
			return login, err
		}
	}
	if token := os.Getenv("GITHUB_TOKEN"); token != "" && host == "ghcr.io" {
		return auth.Credential{Username: "x-access-token", Password: token}, nil
	}
	return auth.EmptyCredential, nil
}

// storedLogin drops the library's errors, which can quote a malformed login.
func storedLogin(ctx context.Context, open func() (*credentials.DynamicStore, error), host string) (auth.Credential, error) {
	const fix = "mend the file or its credential helper, log in again, or pass --creds"
	store, err := open()
	if err != nil {
		return auth.EmptyCredential, fault.Errorf("the config.json of Docker or Helm cannot be read").WithFix(fix)
	}
	login, err := credentials.Credential(store)(ctx, host)
	if err != nil {
		return login, fault.Errorf("cannot get the login for %s from %s", host, store.ConfigPath()).WithFix(fix)
	}
	return login, nil
}

// IsNotFound reports whether a registry or layout said that it lacks something.
func IsNotFound(err error) bool {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		// A 404 from a token service is a broken login, not a missing artifact.
		return response.StatusCode == http.StatusNotFound && strings.HasPrefix(response.URL.Path, "/v2/")
	}
	return errors.Is(err, errdef.ErrNotFound)
}

// Explain turns a registry client's error into one that says what to do, and
// holds no URL, since those may carry tokens.
func Explain(err error) error {
	const login = "log in with docker login; for a chart helm registry login works too, and for an artifact GITOPS_BUILD_CREDS=user:password"
	response, isResponse := errors.AsType[*errcode.ErrorResponse](err)
	if e, ok := errors.AsType[*fault.Error](err); ok {
		return e
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return fault.Errorf("the registry wants a login (401 Unauthorized)").WithFix(login)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.Errorf("the registry speaks plain HTTP").WithFix("give it TLS, or pass --insecure-registry")
	case isResponse && response.StatusCode == http.StatusUnauthorized:
		return fault.Errorf("the registry refused the login (401 Unauthorized)").WithFix(login)
	case isResponse && response.StatusCode == http.StatusForbidden:
		return fault.Errorf("the registry denied access (403 Forbidden)").
			WithFix("check the repository's name, and that this login may use it; on GitHub Actions, grant `packages: write`")
	case IsNotFound(err):
		return fault.Errorf("%w (404)", errdef.ErrNotFound).WithFix("check the repository and the tag; some registries need a repository created before the first push")
	case isResponse:
		codes := ""
		for _, e := range response.Errors {
			codes += ", " + e.Code
		}
		return fault.Errorf("%w%s", httpclient.StatusError{Code: response.StatusCode}, codes).WithFix("check the registry, then run again; a rerun is safe")
	}
	explained := httpclient.Explain(err)
	return fault.Errorf("%s", httpclient.Redact(fmt.Sprint(explained))).WithFix("%s", fault.Fix(explained))
}
