package render

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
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

// cachedResult is the head of a result's entry. The objects' YAML follows it, and then the omitted CRDs.
type cachedResult struct {
	Objects         []cachedObject
	OmittedCRDSizes []int
	Replaced        manifest.Set
	Findings        finding.List
	Origin          cluster.Origin
	Kinds           cluster.Kinds
}

type cachedObject struct {
	ID      manifest.ID
	Origin  string
	Line    int
	Size    int
	NoPrune bool `json:",omitempty"`
}

// cacheKey tells whether a lock applies, since that decides whether a chart's copy on disk may be used.
func (r Renderer) cacheKey(t config.Target) string {
	return fmt.Sprint(cache.BuildID(), "\x00", t.Fingerprint(), r.Lock.File != nil || r.Lock.IsRequired)
}

func (r Renderer) cached(t config.Target) *result {
	if r.Cache == nil {
		return nil
	}
	key := r.cacheKey(t)
	var inputs []workspace.Input
	if data, ok := r.Cache.Get(key); !ok || json.Unmarshal(data, &inputs) != nil {
		return nil
	}
	data, ok := r.Cache.Get(key + r.Reader(t).Replay(inputs))
	if !ok {
		return nil
	}
	// The entry's checksum holds, and this very build wrote it.
	size, data := binary.BigEndian.Uint64(data), data[8:]
	var head cachedResult
	isUnlocked := func(pin lock.Chart) bool { return !r.Lock.File.HasChart(pin) }
	if json.Unmarshal(data[:size], &head) != nil || slices.ContainsFunc(head.Origin.Pins.Charts, isUnlocked) {
		return nil
	}
	state := cluster.State{Replaced: head.Replaced, Findings: head.Findings, Origin: head.Origin, Kinds: head.Kinds}
	yaml := bytes.NewBuffer(data[size:])
	for _, o := range head.Objects {
		object := manifest.Object{ID: o.ID, Origin: o.Origin, Line: o.Line, NoPrune: o.NoPrune}
		object.YAML = slices.Clip(yaml.Next(o.Size))
		state.Objects = append(state.Objects, object)
	}
	for _, size := range head.OmittedCRDSizes {
		state.Kinds.OmittedCRDs = append(state.Kinds.OmittedCRDs, slices.Clip(yaml.Next(size)))
	}
	return &result{State: state}
}

func (r Renderer) store(t config.Target, inputs []workspace.Input, digest string, result *result) {
	if r.Cache == nil {
		return
	}
	head := cachedResult{
		Replaced: result.Replaced, Findings: result.Findings, Origin: result.Origin, Kinds: result.Kinds,
	}
	var yaml [][]byte
	for _, o := range result.Objects {
		head.Objects = append(head.Objects,
			cachedObject{ID: o.ID, Origin: o.Origin, Line: o.Line, Size: len(o.YAML), NoPrune: o.NoPrune})
		yaml = append(yaml, o.YAML)
	}
	for _, text := range result.Kinds.OmittedCRDs {
		head.OmittedCRDSizes = append(head.OmittedCRDSizes, len(text))
		yaml = append(yaml, text)
	}
	// Neither holds anything that JSON cannot.
	headText, _ := json.Marshal(head)
	inputsText, _ := json.Marshal(inputs)
	key := r.cacheKey(t)
	r.Cache.Put(key+digest, append([][]byte{binary.BigEndian.AppendUint64(nil, uint64(len(headText))), headText}, yaml...)...)
	r.Cache.Put(key, inputsText)
}
