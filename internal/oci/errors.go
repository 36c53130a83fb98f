package oci

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// IsNotFound reports whether a registry or layout said that it lacks something.
func IsNotFound(err error) bool {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		// A 404 from a token service is a broken login, not a missing artifact.
		return response.StatusCode == http.StatusNotFound && strings.HasPrefix(response.URL.Path, "/v2/")
	}
	return errors.Is(err, errdef.ErrNotFound)
}

// ErrRefused marks a request for which the registry wants other credentials.
var ErrRefused = errors.New("the registry")

// Explain turns a registry client's error into one that says what to do, and
// holds no URL, since those may carry tokens.
func Explain(err error) error {
	const login = "log in with docker login, or pass --provider; for a chart helm registry login works too, and for an artifact GITOPS_BUILD_CREDS=user:password"
	const mayNotExist = "; some registries also answer this for a repository that does not exist yet"
	response, isResponse := errors.AsType[*errcode.ErrorResponse](err)
	if e, ok := errors.AsType[*fault.Error](err); ok {
		return e
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return fault.Errorf("%w asks for credentials (401 Unauthorized)", ErrRefused).WithFix(login)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.Errorf("the registry speaks plain HTTP").WithFix("give it TLS, or pass --insecure-registry")
	case isResponse && response.StatusCode == http.StatusUnauthorized:
		return fault.Errorf("%w refused the credentials (401 Unauthorized)%s", ErrRefused, ownMessage(response)).WithFix(login + mayNotExist)
	case isResponse && response.StatusCode == http.StatusForbidden:
		return fault.Errorf("%w denied access (403 Forbidden)%s", ErrRefused, ownMessage(response)).
			WithFix("check the repository's name, and that these credentials may use it; on GitHub Actions, grant `packages: write`" + mayNotExist)
	case IsNotFound(err):
		return fault.Errorf("%w (404)%s", errdef.ErrNotFound, ownMessage(response)).
			WithFix("check the repository and the tag; some registries need a repository created before the first push")
	case isResponse && response.StatusCode == http.StatusTooManyRequests:
		return fault.Errorf("%w%s", httpclient.StatusError{Code: response.StatusCode}, ownMessage(response)).
			WithFix("wait until the registry's rate limit ends, or log in to raise it; a rerun is safe")
	case isResponse:
		return fault.Errorf("%w%s", httpclient.StatusError{Code: response.StatusCode}, ownMessage(response)).WithFix("check the registry, then run again; a rerun is safe")
	}
	explained := httpclient.Explain(err)
	return fault.Errorf("%s", httpclient.Redact(fmt.Sprint(explained))).WithFix("%s", fault.Fix(explained))
}

// ownMessage returns what a registry has said about an error, on one line.
func ownMessage(response *errcode.ErrorResponse) (text string) {
	if response == nil {
		return ""
	}
	for _, e := range response.Errors {
		text += fmt.Sprintf(", %s", strings.Trim(e.Code+": "+e.Message, ": "))
	}
	return fmt.Sprintf("%.500s", httpclient.Redact(strings.Join(strings.Fields(text), " ")))
}
