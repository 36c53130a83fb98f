package oci

import (
	"context"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecrpublic"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// amazon logs in to ECR.
type amazon struct{}

// privateECR captures the region of an account's registry, and its domain.
var privateECR = regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(?:-fips)?\.([[:alnum:]][\w-]*)\.(.+)$`)

// amazonDomains lists those of all of Amazon's partitions.
var amazonDomains = []string{
	"amazonaws.com", "amazonaws.com.cn", "amazonaws.eu", "on.aws", "on.amazonwebservices.com.cn", "sc2s.sgov.gov",
	"c2s.ic.gov", "cloud.adc-e.uk", "csp.hci.ic.gov",
}

func isPublicECR(host string) bool { return host == "public.ecr.aws" || host == "ecr-public.aws.com" }

func (amazon) owns(host string) bool {
	match := privateECR.FindStringSubmatch(host)
	return isPublicECR(host) || match != nil && slices.Contains(amazonDomains, match[2])
}

func (amazon) login(ctx context.Context, host string) (auth.Credential, error) {
	// The public registry gives out its tokens in one region.
	region, token := "us-east-1", publicECRToken
	if !isPublicECR(host) {
		region = privateECR.FindStringSubmatch(host)[1]
		token = privateECRToken
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(region))
	if err != nil {
		return auth.EmptyCredential, err
	}
	encoded, err := token(ctx, settings)
	if err != nil {
		return auth.EmptyCredential, err
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	user, password, isLogin := strings.Cut(string(decoded), ":")
	if err != nil || !isLogin {
		return auth.EmptyCredential, errors.New("its answer holds no login")
	}
	return auth.Credential{Username: user, Password: password}, nil
}

func privateECRToken(ctx context.Context, settings aws.Config) (string, error) {
	answer, err := ecr.NewFromConfig(settings).GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err != nil || len(answer.AuthorizationData) == 0 {
		return "", err
	}
	return aws.ToString(answer.AuthorizationData[0].AuthorizationToken), nil
}

func publicECRToken(ctx context.Context, settings aws.Config) (string, error) {
	answer, err := ecrpublic.NewFromConfig(settings).GetAuthorizationToken(ctx, &ecrpublic.GetAuthorizationTokenInput{})
	if err != nil || answer.AuthorizationData == nil {
		return "", err
	}
	return aws.ToString(answer.AuthorizationData.AuthorizationToken), nil
}
