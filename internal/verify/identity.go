package verify

import (
	"slices"
	"sync"

	"gitops-build/internal/manifest"
)

// scopesIn reads the CRDs of both sets only if a comparison comes to need them.
func scopesIn(clusterKinds []manifest.ID, before, after manifest.Set) func() manifest.Scopes {
	return sync.OnceValue(func() manifest.Scopes { return manifest.ScopesIn(clusterKinds, before, after) })
}

// matchIdentities is match, for a cluster that ignores the namespace of a cluster-scoped
// object. If one side has such an object under two namespaces, both are paired with the other side's.
func matchIdentities(before, after manifest.Set, scopes func() manifest.Scopes, matchers []matcher) []pair {
	exact := match(before, after, nil)
	if !slices.ContainsFunc(exact, func(p pair) bool { return p.before == nil || p.after == nil }) {
		return exact
	}
	identity := scopes().Identity
	byIdentity := matcher{inOrder: true, keys: func(object manifest.Object, _ bool) []manifest.ID { return []manifest.ID{identity(object.ID)} }}
	pairs := match(before, after, append([]matcher{byIdentity}, matchers...))
	inBefore, inAfter := map[manifest.ID]*manifest.Object{}, map[manifest.ID]*manifest.Object{}
	for _, p := range pairs {
		if p.before != nil && p.after != nil && p.after.Owner == "" && !scopes().Namespaced(p.after.ID) {
			inBefore[identity(p.before.ID)], inAfter[identity(p.after.ID)] = p.before, p.after
		}
	}
	for i, p := range pairs {
		if p.before == nil {
			pairs[i].before = inBefore[identity(p.after.ID)]
		} else if p.after == nil {
			pairs[i].after = inAfter[identity(p.before.ID)]
		}
	}
	return pairs
}
