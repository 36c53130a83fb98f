package render

import (
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/cache"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/workspace"
)

// UnitCache keeps the build of each Kustomization's directory, and the objects of each HelmRelease and ResourceSet,
// under a digest of their inputs. A digest is the same in any checkout, so one entry serves the selection of targets,
// each cluster that has the unit, both sides of a diff, and later runs.
type UnitCache struct {
	store        *cache.Cache
	releases     flux.ReleaseCache
	resourceSets flux.ResourceSetCache
	unused       cache.Table[storedFindings, *storedFindings]
	// known spares a checkout from reading the same inputs again.
	known memo.Map[checkoutKey, builtUnit]

	mu sync.Mutex
	// builds holds each build by its digest. latest holds the most recent one of each request, and inputs what the
	// last few have looked at.
	builds map[string]*flux.Build
	latest map[string]builtUnit
	inputs map[string]*cachedInputs
}

// NewUnitCache returns a cache that keeps its entries in store between runs. That may be nil.
func NewUnitCache(store *cache.Cache) *UnitCache {
	return &UnitCache{
		store: store, releases: flux.ReleaseCache{Store: store}, resourceSets: flux.ResourceSetCache{Store: store},
		unused: cache.Table[storedFindings, *storedFindings]{Store: store},
		builds: map[string]*flux.Build{}, latest: map[string]builtUnit{}, inputs: map[string]*cachedInputs{},
	}
}

// checkoutKey is equal for requests that see the same files, and the same downloads.
type checkoutKey struct {
	checkout  checkout
	request   string
	isOffline bool
}

// checkout is equal for requests that see the same files.
type checkout struct {
	workspace *workspace.Workspace
	scope     string
}

// builtUnit is a build, and a record of its inputs in one checkout.
type builtUnit struct {
	build    *flux.Build
	record   *workspace.Reader
	checkout checkout
	err      error
	reuse    reuse
}

// reuse says who else may take a build.
type reuse int

const (
	reuseNever reuse = iota
	// reuseInCheckout is for a build that has downloaded something, or has failed.
	reuseInCheckout
	// reuseInRun is for one that shows a decrypted value of its Kustomization.
	reuseInRun
	reuseAlways
)

// Equivalence reports whether the files of a record count as the same under another root, even if their bytes differ.
// Git says so of a file whose line endings it converts.
type Equivalence func(record *workspace.Reader, root string) bool

// unitKey is equal for requests that build alike from equal files, in whichever directory their roots lie.
func unitKey(request flux.BuildRequest, root string) string {
	// No path holds the NUL that takes the place of the root, so no two requests get one key.
	request.Source = strings.ReplaceAll(request.Source, root, "\x00")
	request.Dir = strings.ReplaceAll(request.Dir, root, "\x00")
	return request.Key()
}

// do returns the build for a request, and calls build if there is none. isEquivalent may be nil.
func (c *UnitCache) do(
	key checkoutKey, files *workspace.Reader, isEquivalent Equivalence, build func() builtUnit,
) builtUnit {
	isOwn := false
	unit, _ := c.known.Do(key, func() (builtUnit, error) {
		isOwn = true
		unit, isFound := c.find(key, files, isEquivalent)
		if !isFound {
			unit = build()
			unit.checkout = key.checkout
			c.put(key.request, unit)
		}
		return unit, nil
	})
	if unit.reuse == reuseNever && !isOwn {
		return build()
	}
	return unit
}

// find looks for a build whose inputs are as they are in files.
func (c *UnitCache) find(key checkoutKey, files *workspace.Reader, isEquivalent Equivalence) (builtUnit, bool) {
	request := key.request
	c.mu.Lock()
	latest, wasBuilt := c.latest[request]
	c.mu.Unlock()
	if wasBuilt && latest.checkout == key.checkout {
		return latest, true
	}
	if wasBuilt && isEquivalent != nil && isEquivalent(latest.record, files.Root()) {
		latest.record = latest.record.MovedTo(files)
		latest.checkout = key.checkout
		return latest, true
	}
	for _, inputs := range c.inputsOf(request).Lists {
		unit := builtUnit{record: files.ForkWithDigests(), checkout: key.checkout, reuse: reuseAlways}
		digest := request + unit.record.Retrace(inputs)
		if unit.build = c.buildOf(digest); unit.build != nil {
			c.remember(request, digest, unit)
			return unit, true
		}
	}
	return builtUnit{}, false
}

func (c *UnitCache) inputsOf(request string) *cachedInputs {
	c.mu.Lock()
	inputs := c.inputs[request]
	c.mu.Unlock()
	if inputs == nil {
		inputs = &cachedInputs{}
		c.store.Load("inputs "+request, inputs)
	}
	return inputs
}

// buildOf returns nil if neither this run nor an earlier one has made the build.
func (c *UnitCache) buildOf(digest string) *flux.Build {
	c.mu.Lock()
	build := c.builds[digest]
	c.mu.Unlock()
	var stored flux.StoredBuild
	if build == nil && c.store.Load("build "+digest, &stored) {
		return stored.Open()
	}
	return build
}

func (c *UnitCache) remember(request, digest string, unit builtUnit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.builds[digest] = unit.build
	c.latest[request] = unit
}

// maxInputLists is how many sets of files a request is tried with. A branch that adds a file then keeps main's entry.
const maxInputLists = 4

// put keeps a build as widely as it may be used.
func (c *UnitCache) put(request string, unit builtUnit) {
	if unit.reuse < reuseInRun {
		return
	}
	inputs, digest := unit.record.Record()
	c.remember(request, request+digest, unit)
	isSame := func(other []workspace.Input) bool { return slices.Equal(other, inputs) }
	lists := slices.Insert(slices.DeleteFunc(slices.Clone(c.inputsOf(request).Lists), isSame), 0, inputs)
	known := &cachedInputs{Lists: lists[:min(len(lists), maxInputLists)]}
	c.mu.Lock()
	c.inputs[request] = known
	c.mu.Unlock()
	if unit.reuse == reuseAlways && c.store != nil {
		c.store.Save("build "+request+digest, unit.build.Stored())
		c.store.Save("inputs "+request, known)
	}
}
