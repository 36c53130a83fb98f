package kustomize

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// reference is a field that may hold the name of an object of one type.
type reference struct {
	target resid.Gvk
	field  types.FieldSpec
}

// resolver points name references at the objects that have been renamed.
type resolver struct {
	*evaluator
	// renamed holds objects by each earlier name, and by their current namespace.
	renamed map[string]map[string][]*object
	// movedTo holds, for each namespace that objects started in, the namespaces that they are in now.
	movedTo map[string]map[string]bool
	// updated holds the names that are already up to date.
	updated map[*yaml.Node]bool
}

func (e *evaluator) resolveReferences(objects []*object, configured []nameReference) error {
	r := resolver{evaluator: e, renamed: map[string]map[string][]*object{}, movedTo: map[string]map[string]bool{}, updated: map[*yaml.Node]bool{}}
	for _, o := range objects {
		r.index(o)
	}
	byType := map[identity][]reference{}
	for _, o := range objects {
		id := o.originalID()
		key := identity{group: id.Group, version: id.Version, kind: id.Kind}
		if _, ok := byType[key]; !ok {
			byType[key] = referencesFrom(id, configured)
		}
		if len(byType[key]) == 0 {
			continue
		}
		namespaces, err := visibleNamespaces(o)
		if err != nil {
			return err
		}
		from := referrer{resolver: r, object: o, namespaces: namespaces}
		for _, from.reference = range byType[key] {
			o.Open(from.field.Path)
			if err := o.PipeE(fieldspec.Filter{FieldSpec: from.field, SetValue: from.update}); err != nil {
				return errAbout(o.at(), o, err)
			}
		}
	}
	return nil
}

func (r resolver) index(o *object) {
	namespace := o.currentID().EffectiveNamespace()
	for i, id := range o.previousIDs() {
		if slices.ContainsFunc(o.ids[:i], func(earlier resid.ResId) bool { return earlier.Name == id.Name }) {
			continue
		}
		if r.renamed[id.Name] == nil {
			r.renamed[id.Name] = map[string][]*object{}
		}
		r.renamed[id.Name][namespace] = append(r.renamed[id.Name][namespace], o)
	}
	original := o.originalID().EffectiveNamespace()
	if r.movedTo[original] == nil {
		r.movedTo[original] = map[string]bool{}
	}
	r.movedTo[original][namespace] = true
}

func referencesFrom(id resid.ResId, configured []nameReference) []reference {
	var references []reference
	for _, target := range configured {
		for _, field := range specsFor(id, target.Referrers) {
			// The field is chosen by the object's original type, which a patch may have changed.
			field.Gvk = resid.Gvk{}
			references = append(references, reference{target: target.Gvk, field: field})
		}
	}
	return references
}

// visibleNamespaces returns the namespaces whose objects o can name, or nil for all.
func visibleNamespaces(o *object) ([]string, error) {
	if o.currentID().IsClusterScoped() {
		return nil, nil
	}
	namespaces := []string{resid.TotallyNotANamespace, o.currentID().EffectiveNamespace()}
	subjects := manifest.Child(o.Root, "subjects")
	if subjects == nil || o.currentID().Kind != "RoleBinding" {
		return namespaces, nil
	}
	for _, subject := range subjects.Content {
		switch namespace := manifest.Child(subject, "namespace"); {
		case namespace == nil || manifest.ChildText(subject, "kind") != "ServiceAccount":
		case manifest.IsNull(namespace):
			return nil, o.at().Errorf("a subject of %s has a blank namespace", o).WithFix("give the subject its namespace, or remove the key")
		case !slices.Contains(namespaces, namespace.Value):
			namespaces = append(namespaces, namespace.Value)
		}
	}
	return namespaces, nil
}

// referrer is one field of one object, on its way to being updated.
type referrer struct {
	resolver
	reference
	object     *object
	namespaces []string
}

// update takes a name, a mapping with a name and perhaps a namespace, or a list of those.
func (r referrer) update(field *kyaml.RNode) error {
	items := []*yaml.Node{field.YNode()}
	if field.YNode().Kind == yaml.SequenceNode {
		items = field.Content()
	}
	for _, item := range items {
		var err error
		switch {
		case manifest.IsNull(item):
		case item.Kind == yaml.ScalarNode:
			err = r.updateName(item)
		default:
			err = r.updateMapping(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r referrer) updateName(name *yaml.Node) error {
	target, err := r.choose(r.candidates(name.Value), false)
	if err != nil || target == nil {
		return err
	}
	if target.GetName() == name.Value || r.namesOtherKind(name, target) {
		return nil
	}
	// Several field specs may lead to one field, and its new name may be another object's old one.
	if r.updated[name] {
		r.reportMisapplied(r.object.at(), r.object, "give the two objects names that differ in more than the prefix or suffix",
			"kustomize renames a reference in %s twice, which points it at %s", r.object, target)
		if !r.AsKustomize {
			return nil
		}
	}
	r.updated[name], target.isReferenced = true, true
	name.Value, name.Tag = target.GetName(), kyaml.NodeTagString
	return nil
}

func (r referrer) updateMapping(mapping *yaml.Node) error {
	name := manifest.Child(mapping, "name")
	if name == nil {
		return fault.Errorf("a reference has no name").WithFix("give it one, or correct the path in configurations")
	}
	candidates := r.candidates(name.Value)
	if namespace := manifest.Child(mapping, "namespace"); namespace != nil {
		candidates = r.inNamespace(candidates, namespace.Value)
	}
	target, err := r.choose(candidates, true)
	if err != nil || target == nil {
		return err
	}
	namespace := target.GetNamespace()
	isCurrent := target.GetName() == name.Value && (namespace == "" || namespace == manifest.ChildText(mapping, "namespace"))
	if isCurrent || r.namesOtherKind(name, target) {
		return nil
	}
	target.isReferenced = true
	put(mapping, stringNode(target.GetName()), "name")
	if namespace != "" {
		put(mapping, stringNode(namespace), "namespace")
	}
	return nil
}

// candidates returns the visible objects of the right type that once had this name.
func (r referrer) candidates(name string) []*object {
	byNamespace := r.renamed[name]
	if len(byNamespace) == 0 {
		return nil
	}
	var visible []*object
	for _, namespace := range r.namespaces {
		visible = append(visible, byNamespace[namespace]...)
	}
	if r.namespaces == nil {
		for _, objects := range byNamespace {
			visible = append(visible, objects...)
		}
	}
	own := r.object.currentID()
	found := filter(visible, func(o *object) bool {
		// Only a ServiceAccount can be named from another namespace, and that by the namespace which it states.
		id := o.currentID()
		isForeign := r.namespaces != nil && !id.IsClusterScoped() && !id.IsNsEquals(own)
		return r.hasTargetType(o) && (!isForeign || id.Kind == "ServiceAccount" && id.Namespace != "")
	})
	// A chart's object had no namespace, so it also sees the objects that still have none.
	if len(found) == 0 && r.object.FilledNamespace != "" {
		return filter(byNamespace[resid.DefaultNamespace], func(o *object) bool { return r.hasTargetType(o) && o.currentID().Name != name })
	}
	return found
}

func (r referrer) hasTargetType(o *object) bool {
	had := func(gvk resid.Gvk) bool {
		return slices.ContainsFunc(o.previousIDs(), func(id resid.ResId) bool { return id.IsSelected(&gvk) })
	}
	if !had(r.target) {
		return false
	}
	group, kind := manifest.Child(r.object.Root, "roleRef", "apiGroup"), manifest.Child(r.object.Root, "roleRef", "kind")
	return !strings.HasSuffix(r.field.Path, "roleRef/name") || group == nil || kind == nil || had(resid.Gvk{Group: group.Value, Kind: kind.Value})
}

// inNamespace takes a reference's namespace for an original one if any visible
// object at all started in it, and else for a current one.
func (r referrer) inNamespace(candidates []*object, namespace string) []*object {
	movedTo := r.movedTo[namespace]
	isOriginal := len(movedTo) > 0 && (r.namespaces == nil || slices.ContainsFunc(r.namespaces, func(visible string) bool { return movedTo[visible] }))
	return slices.DeleteFunc(candidates, func(o *object) bool {
		if isOriginal {
			return o.originalID().EffectiveNamespace() != namespace
		}
		return o.currentID().EffectiveNamespace() != namespace
	})
}

// choose prefers the candidate that has been through the same overlays as the referrer.
func (r referrer) choose(candidates []*object, withNamespace bool) (*object, error) {
	for _, allowEmpty := range []bool{true, false} {
		if len(candidates) > 1 {
			own := affixesOf(r.object)
			candidates = slices.DeleteFunc(candidates, func(o *object) bool { return !own.endLike(affixesOf(o), allowEmpty) })
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	first := candidates[0].currentID()
	for _, other := range candidates[1:] {
		if id := other.currentID(); id.Name != first.Name || withNamespace && id.Namespace != first.Namespace {
			return nil, fault.Errorf("a reference could mean both %s and %s", candidates[0], other).WithFix("give the two different names in their bases, or give the reference a namespace")
		}
	}
	return candidates[0], nil
}

// affixes holds an object's prefixes and its suffixes, each joined by commas with the outermost last.
type affixes [2]string

func affixesOf(o *object) affixes {
	return affixes{o.annotation(internalPrefix + "prefixes"), o.annotation(internalPrefix + "suffixes")}
}

// endLike reports whether two objects got their outer affixes from the same overlays.
func (a affixes) endLike(b affixes, allowEmpty bool) bool {
	for i := range a {
		short, long := a[i], b[i]
		if len(short) > len(long) {
			short, long = long, short
		}
		if short != long && (short != "" || !allowEmpty) && (short == "" || !strings.HasSuffix(long, ","+short)) {
			return false
		}
	}
	return true
}

// namesOtherKind reports whether a reference must be left alone, because the kind beside its name is not the target's.
func (r referrer) namesOtherKind(name *yaml.Node, target *object) bool {
	kind := manifest.ChildText(parentOf(r.object.Root, name), "kind")
	if kind == "" || slices.ContainsFunc(target.ids, func(id resid.ResId) bool { return strings.EqualFold(id.Kind, kind) }) {
		return false
	}
	r.reportMisapplied(r.object.at(), r.object, "give the two objects different names",
		"%s refers to the %s %s, and kustomize points that reference at %s", r.object, kind, name.Value, target)
	return !r.AsKustomize
}

// parentOf returns the mapping beneath root whose name is this very node, or nil.
func parentOf(root, name *yaml.Node) *yaml.Node {
	for _, child := range root.Content {
		if child.Kind == yaml.ScalarNode {
			continue
		}
		if manifest.Child(child, "name") == name {
			return child
		}
		if parent := parentOf(child, name); parent != nil {
			return parent
		}
	}
	return nil
}
