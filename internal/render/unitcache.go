package render

import (
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"gitops-build/internal/render/flux"
	"gitops-build/internal/workspace"
)

// UnitCache keeps the build of each Kustomization's directory under a digest of its inputs: the request, and what
// each file that it read or looked for holds. A digest is the same in any checkout, so one build serves the selection
// of targets, each cluster that has the directory, and both sides of a diff. The zero value is ready to use.
type UnitCache struct {
	mu sync.Mutex
	// builds holds each build by its digest, and latest the most recent one of each request.
	builds map[string]*flux.Build
	latest map[string]cachedUnit
	// known spares a checkout from reading the same inputs again.
	known map[checkoutKey]cachedUnit
}

type checkoutKey struct{ root, request string }

// cachedUnit is a build, and a record of its inputs in one checkout.
type cachedUnit struct {
	build  *flux.Build
	inputs []workspace.Input
	record *workspace.Reader
}

// Equivalence reports whether the files of a record count as the same under another root, even if their bytes differ.
// Git says so of a file whose line endings it converts.
type Equivalence func(record *workspace.Reader, root string) bool

// unitKey is equal for requests that build alike from equal files, in whichever directory their roots lie.
func unitKey(request flux.BuildRequest, root string, isUnrestricted bool) string {
	quoted, _ := json.Marshal(root) // A string always marshals.
	// JSON never holds the NUL that takes the place of the root, so no two requests get one key.
	key := strings.ReplaceAll(request.Key(), strings.Trim(string(quoted), `"`), "\x00")
	return key + strconv.FormatBool(isUnrestricted)
}

// get returns the build for a request, or nil, and a record of the files that it depends on. isEquivalent may be nil.
func (c *UnitCache) get(
	request string, files *workspace.Reader, isEquivalent Equivalence,
) (*flux.Build, *workspace.Reader) {
	if c == nil {
		return nil, nil
	}
	key := checkoutKey{files.Root(), request}
	c.mu.Lock()
	known, isKnown := c.known[key]
	latest, wasBuilt := c.latest[request]
	c.mu.Unlock()
	if isKnown || !wasBuilt {
		return known.build, known.record
	}
	record := files.ForkWithDigests()
	digest := request + record.Retrace(latest.inputs)
	c.mu.Lock()
	defer c.mu.Unlock()
	build := c.builds[digest]
	if build == nil && isEquivalent != nil && isEquivalent(latest.record, files.Root()) {
		build = latest.build
	}
	if build != nil {
		c.known[key] = cachedUnit{build: build, record: record}
	}
	return build, record
}

// put stores a build. record must hold all that it has read, and nothing else.
func (c *UnitCache) put(request string, record *workspace.Reader, build *flux.Build) {
	if c == nil {
		return
	}
	inputs, digest := record.Record()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.builds == nil {
		c.builds = map[string]*flux.Build{}
		c.latest = map[string]cachedUnit{}
		c.known = map[checkoutKey]cachedUnit{}
	}
	c.builds[request+digest] = build
	c.latest[request] = cachedUnit{build: build, inputs: inputs, record: record}
	c.known[checkoutKey{record.Root(), request}] = c.latest[request]
}
