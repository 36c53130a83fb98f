// Package kubeapi knows which kinds each release of Kubernetes serves, and their Go types.
package kubeapi

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed apis.txt
var table string

// oldestMinor is the first release in the table. An older one is taken for that.
const oldestMinor = 16

// API is some kinds of one API version, and the minor releases that serve them with default flags.
type API struct {
	Version string
	Kinds   []string
	// Last is 0 if the newest release still serves them.
	First, Last int
}

// All returns every API that is or was served.
var All = sync.OnceValue(func() []API {
	var apis []API
	for line := range strings.Lines(table) {
		if words := strings.Fields(line); words[0] != "#" {
			first, last, _ := strings.Cut(words[1], "-")
			api := API{Version: words[0], Kinds: words[2:]}
			api.First, _ = strconv.Atoi(first)
			api.Last, _ = strconv.Atoi(last) // An open range has no number.
			apis = append(apis, api)
		}
	}
	return apis
})

// IsServed reports whether a minor release serves the API.
func (a API) IsServed(minor int) bool {
	minor = max(minor, oldestMinor)
	return minor >= a.First && (a.Last == 0 || minor <= a.Last)
}

// Group returns the API's group, which is "" for the core group.
func (a API) Group() string {
	group, _, hasGroup := strings.Cut(a.Version, "/")
	if !hasGroup {
		return ""
	}
	return group
}

// IsBuiltIn reports whether a group is Kubernetes' own. A custom one must have a dot.
func IsBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && groups()[group]
}

var groups = sync.OnceValue(func() map[string]bool {
	isKnown := map[string]bool{}
	for _, api := range All() {
		isKnown[api.Group()] = true
	}
	return isKnown
})
