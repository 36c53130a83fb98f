package oci

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/containers/azcontainerregistry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"gitops-build/internal/disk"
)

// azure logs in to Azure Container Registry.
type azure struct{}

// azureStack describes a private cloud. It is zero for the public ones.
type azureStack struct{ ContainerRegistryDNSSuffix, ResourceManagerEndpoint string }

func readAzureStack() (azureStack, error) {
	const variable = "AZURE_ENVIRONMENT_FILEPATH"
	var stack azureStack
	path := os.Getenv(variable)
	if path == "" {
		return stack, nil
	}
	data, err := disk.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &stack)
	}
	if err != nil {
		return stack, fmt.Errorf("%s: %w", variable, err)
	}
	return stack, nil
}

func (azure) owns(host string) bool {
	domains := []string{"azurecr.io", "azurecr.cn", "azurecr.de", "azurecr.us"}
	if stack, err := readAzureStack(); err == nil && stack.ContainerRegistryDNSSuffix != "" {
		domains = append(domains, strings.TrimPrefix(stack.ContainerRegistryDNSSuffix, "."))
	}
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// login takes the login of Azure's command line program too, which is the usual one in CI.
func (azure) login(ctx context.Context, host string) (auth.Credential, error) {
	stack, err := readAzureStack()
	if err != nil {
		return auth.EmptyCredential, err
	}
	identity, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return auth.EmptyCredential, err
	}
	audience := cmp.Or(stack.ResourceManagerEndpoint, "https://containerregistry.azure.net")
	access, err := identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{audience + "/.default"}})
	if err != nil {
		return auth.EmptyCredential, err
	}
	return exchangeWithACR(ctx, host, access.Token)
}

// exchangeWithACR turns a token of Entra ID into a login for one registry.
func exchangeWithACR(ctx context.Context, host, accessToken string) (auth.Credential, error) {
	client, err := azcontainerregistry.NewAuthenticationClient("https://"+host, nil)
	if err != nil {
		return auth.EmptyCredential, err
	}
	answer, err := client.ExchangeAADAccessTokenForACRRefreshToken(ctx,
		azcontainerregistry.PostContentSchemaGrantTypeAccessToken, host,
		&azcontainerregistry.AuthenticationClientExchangeAADAccessTokenForACRRefreshTokenOptions{
			AccessToken: &accessToken,
		})
	switch {
	case err != nil:
		return auth.EmptyCredential, err
	case answer.RefreshToken == nil:
		return auth.EmptyCredential, errors.New("its answer holds no login")
	}
	// That user name tells the registry that the password is a token.
	return auth.Credential{Username: "00000000-0000-0000-0000-000000000000", Password: *answer.RefreshToken}, nil
}
