// Package oci packs a set as a Flux artifact, and pushes, pulls, signs and
// checks it, in a registry or an OCI layout.
package oci

import (
	"regexp"
	"strings"

	"oras.land/oras-go/v2/registry"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

const (
	registryScheme = "oci://"
	layoutScheme   = "oci-layout://"
)

// Location is a repository, with a tag or digest if one was given.
type Location struct {
	// Repository is host/path, or the directory of a layout.
	Repository  string
	IsLayout    bool
	Tag, Digest string
}

// IsURL reports whether text starts as a Location does.
func IsURL(text string) bool {
	return strings.HasPrefix(text, registryScheme) || strings.HasPrefix(text, layoutScheme)
}

var digestPattern = regexp.MustCompile(`@(sha256:[0-9a-f]{64})$`)

// ParseLocation reads oci://host/repo or oci-layout://DIR, then :tag or @digest.
// It leaves the tag unchecked, since that may still hold placeholders.
func ParseLocation(url string) (Location, error) {
	const fix = "write it as oci://host/repo[:tag] or oci-layout://DIR[:tag]"
	var l Location
	rest, ok := strings.CutPrefix(url, registryScheme)
	if !ok {
		if rest, l.IsLayout = strings.CutPrefix(url, layoutScheme); !l.IsLayout {
			return l, fault.Errorf("%q is not an artifact's address", httpclient.Redact("x://" + url)[4:]).WithFix(fix)
		}
	}
	if match := digestPattern.FindStringSubmatch(rest); match != nil {
		rest, l.Digest = strings.TrimSuffix(rest, match[0]), match[1]
	}
	if host, _, _ := strings.Cut(rest, "/"); !l.IsLayout && strings.Contains(host, "@") {
		return l, fault.Errorf("the address %s holds credentials", httpclient.Redact(url)).WithFix("pass them in GITOPS_BUILD_CREDS or --creds")
	}
	if i := strings.LastIndex(rest, ":"); i > strings.LastIndexAny(rest, `/\`) && (l.IsLayout || strings.Contains(rest, "/")) {
		if rest, l.Tag = rest[:i], rest[i+1:]; l.Tag == "" {
			return l, fault.Errorf("%s ends in an empty tag", url).WithFix("give the tag; is a variable unset?")
		}
	}
	l.Repository = rest
	if _, err := registry.ParseReference(rest); rest == "" || !l.IsLayout && (err != nil || strings.Contains(rest, "@")) {
		return l, fault.Errorf("%s does not name a repository", httpclient.Redact(url)).WithFix(fix + ", with the repository in lower case")
	}
	return l, nil
}

// URL returns the repository's address, without tag or digest.
func (l Location) URL() string {
	if l.IsLayout {
		return layoutScheme + l.Repository
	}
	return registryScheme + l.Repository
}

// Host returns the host of a registry.
func (l Location) Host() string {
	host, _, _ := strings.Cut(l.Repository, "/")
	return host
}

// Reference returns the digest, else the tag, else "latest".
func (l Location) Reference() string {
	switch {
	case l.Digest != "":
		return l.Digest
	case l.Tag != "":
		return l.Tag
	}
	return "latest"
}

// At returns the address of a tag or digest in the repository.
func (l Location) At(reference string) string {
	if strings.Contains(reference, ":") {
		return l.URL() + "@" + reference
	}
	return l.URL() + ":" + reference
}

var notInTag = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// MaxTagLength is the most characters that a tag may have.
const MaxTagLength = 128

// ValidTag turns text into a tag that a registry accepts. A "+" becomes "_", as in the tag of a chart.
func ValidTag(text string) string {
	tag := notInTag.ReplaceAllString(strings.ReplaceAll(text, "+", "_"), "-")
	tag = strings.TrimLeft(tag, ".-")
	return tag[:min(len(tag), MaxTagLength)]
}
