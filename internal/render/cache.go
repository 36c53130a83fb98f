package render

import (
	"fmt"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// A cached render has two entries. Under the target's key lies the list of what
// its last render looked at. Under that key and a digest of what those looks
// found lies the result.

// cachedResult is the entry of a result.
type cachedResult struct {
	Objects, Replaced manifest.Set
	OmittedCRDs       []cache.Blob
	Findings          finding.List
	Origin            cluster.Origin
	Kinds             cluster.Kinds
}

func (c *cachedResult) Blobs() []*[]byte {
	blobs := slices.Concat(c.Objects.Blobs(), c.Replaced.Blobs())
	for i := range c.OmittedCRDs {
		blobs = append(blobs, &c.OmittedCRDs[i].Data)
	}
	return blobs
}

// cachedInputs is the entry that lists what the last renders of something have looked at, the latest first.
type cachedInputs struct{ Lists [][]workspace.Input }

func (*cachedInputs) Blobs() []*[]byte { return nil }

// cacheKey tells whether a lock applies, since that decides whether a chart's copy on disk may be used.
func (r Renderer) cacheKey(t config.Target) string {
	return fmt.Sprint("target ", t.Fingerprint(), r.Lock.File != nil || r.Lock.IsRequired)
}

func (r Renderer) cached(t config.Target) *result {
	if r.Cache == nil || t.Recursive {
		return nil
	}
	key := r.cacheKey(t)
	var inputs cachedInputs
	var entry cachedResult
	if !r.Cache.Load(key, &inputs) || !r.Cache.Load(key+r.Reader(t).Replay(inputs.Lists[0]), &entry) {
		return nil
	}
	if slices.ContainsFunc(entry.Origin.Pins.Charts, func(pin lock.Chart) bool { return !r.Lock.File.HasChart(pin) }) {
		return nil
	}
	state := cluster.State{
		Objects: entry.Objects, Replaced: entry.Replaced, Findings: entry.Findings, Origin: entry.Origin,
		Kinds: entry.Kinds,
	}
	for _, text := range entry.OmittedCRDs {
		state.Kinds.OmittedCRDs = append(state.Kinds.OmittedCRDs, text.Data)
	}
	return &result{State: state}
}

func (r Renderer) store(t config.Target, inputs []workspace.Input, digest string, result *result) {
	if r.Cache == nil {
		return
	}
	entry := cachedResult{
		Objects: result.Objects, Replaced: result.Replaced, Findings: result.Findings, Origin: result.Origin,
		Kinds: result.Kinds,
	}
	for _, text := range result.Kinds.OmittedCRDs {
		entry.OmittedCRDs = append(entry.OmittedCRDs, cache.Blob{Data: text})
	}
	key := r.cacheKey(t)
	r.Cache.Save(key+digest, &entry)
	r.Cache.Save(key, &cachedInputs{Lists: [][]workspace.Input{inputs}})
}
