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
	// inputs holds what the last build of a request has looked at, and builds each build by its digest.
	inputs map[string][]workspace.Input
	builds map[string]*flux.Build
	// known spares a checkout from reading the same inputs again.
	known map[checkoutKey]knownInputs
}

type checkoutKey struct{ root, request string }

// knownInputs is what a request's inputs hold in one checkout.
type knownInputs struct {
	record *workspace.Reader
	digest string
}

// unitKey is equal for requests that build alike from equal files, in whichever directory their roots lie.
func unitKey(request flux.BuildRequest, root string, isUnrestricted bool) string {
	quoted, _ := json.Marshal(root) // A string always marshals.
	// JSON never holds the NUL that takes the place of the root, so no two requests get one key.
	key := strings.ReplaceAll(request.Key(), strings.Trim(string(quoted), `"`), "\x00")
	return key + strconv.FormatBool(isUnrestricted)
}

// get returns the build for a request, and a record of the files that it depends on. It returns nil if there is none.
func (c *UnitCache) get(request string, files *workspace.Reader) (*flux.Build, *workspace.Reader) {
	if c == nil {
		return nil, nil
	}
	c.mu.Lock()
	known, isKnown := c.known[checkoutKey{files.Root(), request}]
	inputs, wasBuilt := c.inputs[request]
	c.mu.Unlock()
	if !wasBuilt {
		return nil, nil
	}
	if !isKnown {
		known.record = files.ForkWithDigests()
		known.digest = request + known.record.Retrace(inputs)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	build := c.builds[known.digest]
	if build != nil {
		c.known[checkoutKey{files.Root(), request}] = known
	}
	return build, known.record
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
		c.inputs = map[string][]workspace.Input{}
		c.builds = map[string]*flux.Build{}
		c.known = map[checkoutKey]knownInputs{}
	}
	c.inputs[request] = inputs
	c.builds[request+digest] = build
	c.known[checkoutKey{record.Root(), request}] = knownInputs{record: record, digest: request + digest}
}
