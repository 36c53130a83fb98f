package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
)

// StatusError is an answer other than 200.
type StatusError struct{ Code int }

func (e StatusError) Error() string {
	return fmt.Sprintf("the server answers %d %s", e.Code, http.StatusText(e.Code))
}

// IsURL reports whether a path in a user's file is an http or https address.
func IsURL(path string) bool {
	return strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://")
}

// Request is one download. Only URL is required.
type Request struct {
	URL    string
	Login  *url.Userinfo
	Accept string
}

// Get downloads address. The login may be nil.
func Get(ctx context.Context, client *http.Client, request Request) ([]byte, error) {
	data, err := Download(ctx, func() (io.ReadCloser, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, request.URL, nil)
		if err != nil {
			return nil, err
		}
		if request.Accept != "" {
			req.Header.Set("Accept", request.Accept)
		}
		if login := request.Login; login != nil {
			password, _ := login.Password()
			req.SetBasicAuth(login.Username(), password)
		}
		resp, err := client.Do(req)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusOK {
			_ = resp.Body.Close()
			return nil, StatusError{resp.StatusCode}
		}
		return resp.Body, nil
	})
	if err != nil {
		return nil, fault.Errorf("cannot download %s: %w", Redact(request.URL), Explain(err)).OfKind(kindOf(err))
	}
	return data, nil
}

// kindOf tells a file that the server does not have from a server that cannot be asked.
func kindOf(err error) error {
	status, _ := errors.AsType[StatusError](err)
	if status.Code == http.StatusNotFound || status.Code == http.StatusGone {
		return fault.ErrNotFound
	}
	return fault.ErrEnvironment
}

func readBody(open func() (io.ReadCloser, error)) ([]byte, error) {
	body, err := open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := disk.ReadAll(body)
	if err != nil && isTransient(err) {
		return nil, cutError{err}
	}
	return data, err
}

// Explain drops the URL from a failed request's error, since it may hold a
// token, and adds the fix for a connection that could not be made.
func Explain(err error) error {
	urlErr, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	e := fault.Errorf("%w", urlErr.Err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e.WithFix("check the host's name; if it uses a private CA, pass its certificate with --ca-file")
	}
	return e.WithFix("check the address, the network and HTTPS_PROXY, then run again")
}

var (
	userInfo    = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+.-]*://)[^/\s]*@`)
	secretQuery = regexp.MustCompile(`(?i)([?&][a-z0-9_-]*(?:token|sig|signature|key|secret|password|credential|_state)=)[^&\s"']+`)
)

// Redact removes logins and tokens from the URLs in text.
func Redact(text string) string {
	return secretQuery.ReplaceAllString(userInfo.ReplaceAllString(text, "$1"), "${1}***")
}
