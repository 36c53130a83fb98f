package oci

import (
	"context"
	"errors"

	"oras.land/oras-go/v2/registry/remote/auth"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/memo"
)

// Provider names a cloud, as the flag of flux push artifact does. It is a flag's value.
type Provider string

// cloud gives credentials for its own registries.
type cloud interface {
	owns(host string) bool
	login(ctx context.Context, host string) (auth.Credential, error)
}

var providers = map[Provider]cloud{"aws": amazon{}, "azure": azure{}, "gcp": google{}}

func (p *Provider) String() string { return string(*p) }

// Type is for the flag's help.
func (*Provider) Type() string { return "cloud" }

// Set takes the name of a cloud, or "generic" for none.
func (p *Provider) Set(name string) error {
	if *p = Provider(name); providers[*p] == nil && name != "generic" {
		return errors.New("use aws, azure, gcp or generic")
	}
	return nil
}

// For returns the name of the cloud if a registry is one of its own, and else "". Flux refuses it for any other.
func (p Provider) For(host string) string {
	if cloud := providers[p]; cloud != nil && cloud.owns(host) {
		return string(p)
	}
	return ""
}

var cloudLogins memo.Map[string, auth.Credential]

// login returns the cloud's credentials for one of its own registries, and none for any other host.
func (p Provider) login(ctx context.Context, host string) (auth.Credential, error) {
	if p.For(host) == "" {
		return auth.EmptyCredential, nil
	}
	cloud := providers[p]
	return cloudLogins.Do(host, func() (auth.Credential, error) {
		credential, err := cloud.login(ctx, host)
		if err != nil {
			return auth.EmptyCredential, fault.Errorf("cannot get credentials for %s from %s: %s", host, string(p), httpclient.Redact(err.Error())).
				WithFix("log in to that cloud first, as its own command line program would, or drop --provider")
		}
		return credential, nil
	})
}
