package oci

import (
	"context"
	"strings"

	googleauth "golang.org/x/oauth2/google"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// google logs in to Artifact Registry and Container Registry.
type google struct{}

func (google) owns(host string) bool {
	return strings.HasSuffix("."+host, ".gcr.io") || strings.HasSuffix(host, "-docker.pkg.dev") ||
		host == "docker.s3nsregistry.fr"
}

func (google) login(ctx context.Context, _ string) (auth.Credential, error) {
	const scopes = "https://www.googleapis.com/auth/"
	source, err := googleauth.DefaultTokenSource(ctx, scopes+"cloud-platform", scopes+"userinfo.email")
	if err != nil {
		return auth.EmptyCredential, err
	}
	token, err := source.Token()
	if err != nil {
		return auth.EmptyCredential, err
	}
	return auth.Credential{Username: "oauth2accesstoken", Password: token.AccessToken}, nil
}
