package render

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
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
	HelmReleases    manifest.Set
	Findings        finding.List
	Description
}

type cachedObject struct {
	ID     manifest.ID
	Origin string
	Line   int
	Size   int
}

func cacheKey(t config.Target) string { return cache.BuildID() + "\x00" + t.Fingerprint() }

func (r Renderer) cached(t config.Target) *Result {
	if r.Cache == nil {
		return nil
	}
	key := cacheKey(t)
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
	if json.Unmarshal(data[:size], &head) != nil || slices.ContainsFunc(head.Pins, func(pin chart.Pin) bool { return !r.Charts.Lock.Has(pin) }) {
		return nil
	}
	result := &Result{HelmReleases: head.HelmReleases, Findings: head.Findings, Description: head.Description}
	yaml := bytes.NewBuffer(data[size:])
	for _, o := range head.Objects {
		result.Set = append(result.Set, manifest.Object{ID: o.ID, Origin: o.Origin, Line: o.Line, YAML: slices.Clip(yaml.Next(o.Size))})
	}
	for _, size := range head.OmittedCRDSizes {
		result.OmittedCRDs = append(result.OmittedCRDs, slices.Clip(yaml.Next(size)))
	}
	return result
}

func (r Renderer) store(t config.Target, inputs []workspace.Input, digest string, result *Result) {
	if r.Cache == nil {
		return
	}
	head := cachedResult{HelmReleases: result.HelmReleases, Findings: result.Findings, Description: result.Description}
	var yaml [][]byte
	for _, o := range result.Set {
		head.Objects = append(head.Objects, cachedObject{ID: o.ID, Origin: o.Origin, Line: o.Line, Size: len(o.YAML)})
		yaml = append(yaml, o.YAML)
	}
	for _, text := range result.OmittedCRDs {
		head.OmittedCRDSizes = append(head.OmittedCRDSizes, len(text))
		yaml = append(yaml, text)
	}
	// Neither holds anything that JSON cannot.
	headText, _ := json.Marshal(head)
	inputsText, _ := json.Marshal(inputs)
	key := cacheKey(t)
	r.Cache.Put(key+digest, append([][]byte{binary.BigEndian.AppendUint64(nil, uint64(len(headText))), headText}, yaml...)...)
	r.Cache.Put(key, inputsText)
}
