package flux

import (
	"context"
	"encoding/json"
	"regexp"

	"gitops-build/internal/cache"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/resourceset"
)

// ResourceSetCache keeps the objects of ResourceSets under a digest of their definitions and their inputs.
type ResourceSetCache = cache.Table[storedSet, *storedSet]

type storedSet struct{ Objects manifest.Set }

func (s *storedSet) Blobs() []*[]byte { return s.Objects.Blobs() }

// recall is render with the cache. The objects are the caller's own.
func (s *resourceSet) recall(
	ctx context.Context, fields manifest.Map, providers []resourceset.Provider,
) (objects []manifest.Map, err error) {
	key := s.cacheKey(fields, providers)
	if key == "" {
		return s.render(ctx, fields, providers)
	}
	stored := s.round.ResourceSets.Do(key, func() (*storedSet, bool) {
		var rendered []manifest.Map
		rendered, err = resourceset.Render(ctx, fields, providers)
		stored := &storedSet{}
		for _, object := range rendered {
			stored.Objects = append(stored.Objects, manifest.Draft{Fields: object}.Object())
		}
		return stored, err == nil
	})
	for _, object := range stored.Objects {
		objects = append(objects, object.Fields())
	}
	return objects, err
}

// unrepeatableFunction finds the template functions that depend on the clock, the time zone or chance.
var unrepeatableFunction = regexp.MustCompile(`(ago|durationRound|[tT]oDate|randInt)\b`)

// cacheKey returns "" if a decrypted value may go into the objects, or if another run may give others.
func (s *resourceSet) cacheKey(fields manifest.Map, providers []resourceset.Provider) string {
	if s.round.ResourceSets == nil || s.isPrivate() {
		return ""
	}
	if vault := s.round.Helm.Vault; vault.Used() && vault.Holds(templateInput(fields, providers)) {
		return ""
	}
	inputs, err := json.Marshal([]any{fields, providers})
	if err != nil || unrepeatableFunction.Match(inputs) {
		return ""
	}
	return "resource set " + cache.Digest(inputs)
}

func (s *resourceSet) isPrivate() bool { return s.hasPrivateInputs || isPrivate(s.definition) }
