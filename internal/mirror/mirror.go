// Package mirror rewrites the addresses of downloads, for hosts that cannot be reached from here.
package mirror

import (
	"regexp"
	"strings"

	"gitops-build/internal/fault"
)

// List holds rules, each written as FROM=TO. If several match an address, the longest FROM wins, and then the last.
type List []string

// Check refuses a rule that could not work. The error does not quote it, since it may hold a password.
func (l List) Check() error {
	for _, rule := range l {
		from, to, _ := strings.Cut(rule, "=")
		if from == "" || to == "" || hasScheme(from) && !hasScheme(to) {
			return fault.Errorf("mirror: an entry is not FROM=TO, or only its FROM has a scheme").
				WithFix("write it as oci://registry.internal=oci://registry.example.com/copies")
		}
		if strings.HasPrefix(to, "oci://") && login.MatchString(to) {
			return fault.Errorf("mirror: the address of a registry cannot hold a login").
				WithFix("log in with docker login or helm registry login")
		}
	}
	return nil
}

var (
	scheme = regexp.MustCompile(`^[a-z][a-z0-9+.-]*://`)
	login  = regexp.MustCompile(`^([a-z][a-z0-9+.-]*://)[^/]*@`)
)

func hasScheme(address string) bool { return scheme.MatchString(address) }

// Rewrite returns the address to download from. A login in the original is meant for its own host, and is dropped.
func (l List) Rewrite(address string) string {
	rewritten := address
	shortestRest := len(address)
	for _, rule := range l {
		from, to, _ := strings.Cut(rule, "=")
		rest, matches := cutPrefix(withoutLogin(address), withoutLogin(from))
		if !matches || len(rest) > shortestRest {
			continue
		}
		shortestRest = len(rest)
		rewritten = strings.TrimSuffix(to, "/") + rest
		if !hasScheme(to) {
			rewritten = scheme.FindString(address) + rewritten
		}
	}
	return rewritten
}

func withoutLogin(address string) string { return login.ReplaceAllString(address, "$1") }

// cutPrefix matches whole host names and whole path segments. A prefix without a scheme matches any scheme.
func cutPrefix(address, prefix string) (rest string, matches bool) {
	if !hasScheme(prefix) {
		address = scheme.ReplaceAllString(address, "")
	}
	rest, matches = strings.CutPrefix(address, strings.TrimSuffix(prefix, "/"))
	isAtBoundary := rest == "" || rest == ".git" || rest[0] == '/' || rest[0] == '?'
	return rest, matches && isAtBoundary
}
