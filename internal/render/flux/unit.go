package flux

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// controller does for one unit what Flux's controller for its kind does.
type controller interface {
	// reconcile gives the unit its objects, or notes in it why they cannot be known.
	reconcile(ctx context.Context) error
	// describe fills in what only the unit's kind knows.
	describe(into *cluster.Unit)
}

// controllers holds the constructor for each group and kind that applies objects in a round. A HelmRelease is not
// among them. It is slow to render, and so is rendered only after the rounds, and only if it is asked for.
var controllers = map[manifest.ID]func(*round, *unit) controller{}

// unit is a plain target, or an object that applies other objects.
type unit struct {
	controller controller
	id         manifest.ID
	// definition is the object as the cluster has it. It has no fields for a root that the repository does not define.
	definition manifest.Draft
	// parent applies the definition, as its object number position. A root is its own descendant, or has no parent.
	parent   *unit
	position int
	// appliedBy names each unit that applies the definition.
	appliedBy []string
	// inherited holds the variables that stayed as placeholders in the definition.
	inherited unknowns
	// leavesVariables is true for a plain target whose variables an unknown Kustomization may replace.
	leavesVariables bool
	// isRemote is true if the objects go to another cluster.
	isRemote bool
	// staysOnSource is as in cluster.Unit.
	staysOnSource bool

	// build is the unit's directory as kustomize leaves it, if it has one. objects is what Flux applies.
	build     *Build
	variables *postBuild
	objects   []manifest.Draft
	// notFollowed says why the objects are unknown, or is empty.
	notFollowed string
	// isBlocked is true if the source is available, and the unit still cannot be followed as it is written.
	isBlocked bool
	err       error

	outcome
}

// outcome is what one render of a HelmRelease gives beside its objects.
type outcome struct {
	// printed takes the place of the unit's objects if the release is only inspected. isCacheable is true if a cache
	// may keep them.
	printed     manifest.Set
	isCacheable bool
	// fallbacks holds the objects that it creates only if nothing else does, and created those for which that is so.
	fallbacks, created []manifest.Draft
	findings           finding.List
	releases           []helm.Rendered
	// lacksValues is true if any of its objects may be missing, for want of a key or an object.
	lacksValues bool
	// omitsValues is true if some of its values are made in the cluster, or encrypted without a key.
	omitsValues bool
	// excused is the error of a chart that may have failed only because some of its values are not known.
	excused error
}

// newUnit returns the unit for one of a parent's objects. It has no controller yet.
func newUnit(parent *unit, position int) *unit {
	draft := parent.objects[position]
	return &unit{
		id: draft.ID(), definition: draft, parent: parent, position: position, inherited: parent.placeholders(),
		// A Kustomization is pointed at the artifact by an edit of its definition, which must be published itself.
		staysOnSource: parent.staysOnSource || draft.ID().GroupKind() != kustomizationID("", ""),
	}
}

// name returns the Owner of the unit's objects.
func (u *unit) name() string { return manifest.OwnerOf(u.id) }

// objectCount returns how many objects the unit applies.
func (u *unit) objectCount() int {
	if u.printed != nil {
		return len(u.created) + len(u.printed)
	}
	return len(u.created) + len(u.objects)
}

// applies reports whether one of the unit's objects passes a test.
func (u *unit) applies(fits func(manifest.ID) bool) bool {
	return slices.ContainsFunc(u.printed, func(object manifest.Object) bool { return fits(object.ID) }) ||
		slices.ContainsFunc(u.objects, func(draft manifest.Draft) bool { return fits(draft.ID()) })
}

func (u *unit) isDefined() bool { return u.definition.Fields != nil }

// publishedDrafts returns what the unit's directory in a cluster's artifact holds.
func (u *unit) publishedDrafts() []manifest.Draft {
	if u.build == nil || u.staysOnSource {
		return nil
	}
	return u.build.Drafts
}

func (u *unit) block(format string, args ...any) {
	u.notFollowed = fmt.Sprintf(format, args...)
	u.isBlocked = true
}

var errNoKey = errors.New("no available key decrypts it")

// open returns the fields of one of the unit's objects, decrypted if they are sealed. u is nil for an object outside.
func (u *unit) open(vault *secret.Vault, draft manifest.Draft) (manifest.Map, error) {
	if !secret.HasMetadata(draft.Fields) {
		return draft.Fields, nil
	}
	if vault.HasPlaceholders() {
		return nil, errNoKey
	}
	fields, err := u.decrypt(vault, draft)
	if errors.Is(err, secret.ErrNoDataKey) {
		return nil, fmt.Errorf("%w: %w", errNoKey, err)
	}
	return fields, err
}

// decrypt also replaces the variables in what was encrypted, since Flux decrypts first.
func (u *unit) decrypt(vault *secret.Vault, draft manifest.Draft) (manifest.Map, error) {
	fields, err := vault.OpenObject(draft.Object())
	if err != nil || u == nil {
		return fields, err
	}
	draft.Fields = fields
	draft, err = u.variables.substituteIn(draft)
	return draft.Fields, err
}
