package oci

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// registryClient reads without credentials what it is refused with them. An expired login, or a
// token for another organization, would otherwise lock out a public repository.
type registryClient struct {
	withLogin, anonymous *auth.Client
	hasLogin, isPublic   atomic.Bool
}

func newRegistryClient(client *http.Client, credential auth.CredentialFunc) *registryClient {
	header := http.Header{"User-Agent": {"gitops-build"}}
	c := &registryClient{anonymous: &auth.Client{Client: client, Cache: auth.NewCache(), Header: header}}
	c.withLogin = &auth.Client{Client: client, Cache: auth.NewCache(), Header: header, Credential: func(ctx context.Context, host string) (auth.Credential, error) {
		login, err := credential(ctx, host)
		c.hasLogin.Store(login != auth.EmptyCredential)
		return login, err
	}}
	return c
}

// Do sends a request.
func (c *registryClient) Do(req *http.Request) (*http.Response, error) {
	isRead := req.Method == http.MethodGet || req.Method == http.MethodHead
	if isRead && c.isPublic.Load() {
		return c.anonymous.Do(req)
	}
	resp, err := c.withLogin.Do(req)
	status := 0
	if refusal, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		status = refusal.StatusCode
	} else if err == nil {
		status = resp.StatusCode
	}
	if !isRead || !c.hasLogin.Load() || status != http.StatusUnauthorized && status != http.StatusForbidden {
		return resp, err
	}
	// Only a success counts. A private repository may tell a stranger that it does not exist.
	second, secondErr := c.anonymous.Do(req)
	if secondErr == nil && second.StatusCode == http.StatusOK {
		c.isPublic.Store(true)
		resp, second, err = second, resp, nil
	}
	if second != nil {
		_ = second.Body.Close()
	}
	return resp, err
}
