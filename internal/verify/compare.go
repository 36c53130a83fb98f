package verify

import (
	"bytes"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Options says how two sets are compared.
type Options struct {
	// Loose overlooks what tells a chart's output from manifests kept by hand.
	// Prefixes are those that its releases put before names.
	Loose    bool
	Prefixes []string
	// Subset lets the second set have objects that the first lacks.
	Subset bool
	Ignore []config.Ignore
	// ClusterKinds lists cluster-scoped kinds whose CRDs may be in neither set.
	ClusterKinds []manifest.ID
	// Unstable and Unchecked mark fields of the second set that are not compared.
	Unstable, Unchecked []SkippedField
	// Outlives, if not nil, says whether Flux leaves a removed object in the cluster.
	Outlives func(manifest.Object) bool
	// Mask and Sealed say which values no Comparison may hold, beside the data of Secrets.
	Mask   secret.Mask
	Sealed map[manifest.ID]bool
}

// Compare returns what turns before into after.
func Compare(before, after manifest.Set, options Options) Comparison {
	c := comparer{Options: options, rules: parseRules(options.Ignore), marks: map[manifest.ID][]SkippedField{}, scopes: scopesIn(options.ClusterKinds, before, after)}
	for _, mark := range slices.Concat(options.Unstable, options.Unchecked) {
		c.marks[mark.ID] = append(c.marks[mark.ID], mark)
	}
	pairs := matchIdentities(before, after, c.scopes, c.matchers())
	if options.Loose {
		c.renames = renamesOf(pairs)
	}
	for _, p := range pairs {
		c.add(p)
	}
	for _, r := range c.rules {
		c.result.Ignored = append(c.result.Ignored, Hit{Rule: r.String(), Count: r.hits})
	}
	slices.SortStableFunc(c.result.Changes, func(a, b Change) int { return strings.Compare(a.Kustomization, b.Kustomization) })
	c.result.Unstable, c.result.Unchecked = options.Unstable, options.Unchecked
	slices.SortStableFunc(c.result.Dangers, func(a, b Danger) int {
		return slices.Index(dangerOrder, a.Kind) - slices.Index(dangerOrder, b.Kind)
	})
	return c.result.masked(options.Mask)
}

type comparer struct {
	Options
	scopes  func() manifest.Scopes
	rules   []*rule
	marks   map[manifest.ID][]SkippedField
	renames map[[2]string]bool
	result  Comparison
}

func (c *comparer) add(p pair) {
	object, change := p.after, Change{Type: Changed}
	switch {
	case p.after == nil:
		object, change.Type = p.before, Removed
	case p.before == nil:
		change.Type = Added
	case p.before.Owner != p.after.Owner && p.before.Owner != "" && p.after.Owner != "":
		change.MovedFrom = p.before.Owner
	case bytes.Equal(p.before.YAML, p.after.YAML):
		return
	}
	change.ID, change.Origin, change.Line, change.Kustomization = object.ID, object.Origin, object.Line, object.Owner
	change.IsOrphaned = change.Type == Removed && c.Outlives != nil && c.Outlives(*object)
	var before, after manifest.Map
	switch {
	case change.Type == Changed:
		before, after = p.before.Fields(), p.after.Fields()
		if p.before.ID.Namespace != p.after.ID.Namespace && !c.scopes().Namespaced(object.ID) {
			delete(manifest.GetMap(before, "metadata"), "namespace")
			delete(manifest.GetMap(after, "metadata"), "namespace")
		}
		if change.MovedFrom != "" {
			dropOwnerLabels(before)
			dropOwnerLabels(after)
		}
		if change.Fields = c.fields(p, before, after); len(change.Fields) == 0 && change.MovedFrom == "" {
			return
		}
		if p.before.ID != p.after.ID && c.scopes().Identity(p.before.ID) != c.scopes().Identity(p.after.ID) {
			change.Was = p.before.ID
		}
	case c.isSkipped(object.ID, nil):
		return
	case change.Type == Added && c.Subset:
		c.result.Extra++
		return
	case c.isIgnored(p, nil):
		return
	case change.Type == Added && isRBAC(object.ID):
		after = object.Fields()
	}
	c.result.Changes = append(c.result.Changes, change)
	c.result.Dangers = append(c.result.Dangers, dangersOf(change, before, after)...)
}

func (c *comparer) fields(p pair, before, after manifest.Map) []Field {
	id := p.after.ID
	d := differ{loose: c.Loose, renames: c.renames, isRBAC: isRBAC(id)}
	if c.Loose {
		before, after = c.loosen(before, after)
	}
	d.value(nil, before, after)
	fields := slices.DeleteFunc(d.fields, func(f Field) bool { return c.isSkipped(id, &f) || c.isIgnored(p, f.Path) })
	nestsSecret := !id.IsCore("Secret") && (holdsSecretObject(before) || holdsSecretObject(after))
	for i, f := range fields {
		if c.isSecret(id, f) || nestsSecret && slices.ContainsFunc(f.Path, isData) {
			fields[i] = Field{Type: f.Type, Path: f.Path, Hidden: true}
		}
	}
	return fields
}

// isSkipped reports whether a mark covers a field, or for nil the whole object.
// A marked field that comes or goes is still a change.
func (c *comparer) isSkipped(id manifest.ID, f *Field) bool {
	return slices.ContainsFunc(c.marks[id], func(mark SkippedField) bool {
		return len(mark.Path) == 0 || f != nil && f.Path.HasPrefix(mark.Path) && (f.Type == Changed || mark.isOptional || len(f.Path) > len(mark.Path))
	})
}

func (c *comparer) isIgnored(p pair, path manifest.Path) bool {
	ignored := false
	for _, r := range c.rules {
		if (r.selects(p.before) || r.selects(p.after)) && r.covers(path) {
			r.hits++
			ignored = true
		}
	}
	return ignored
}

func dropOwnerLabels(fields manifest.Map) {
	labels := manifest.GetMap(fields, "metadata", "labels")
	delete(labels, manifest.OwnerNameLabel)
	delete(labels, manifest.OwnerNamespaceLabel)
}
