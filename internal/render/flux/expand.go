package flux

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
)

// Expansion is a Plan's objects, with some HelmReleases replaced by their own.
type Expansion struct {
	// Plan also has the units that those releases make.
	Plan
	Objects  manifest.Batch
	Findings finding.List
	Releases []helm.Rendered
	// Replaced holds the HelmReleases that are no longer among the Objects.
	Replaced []manifest.Draft
	// CRDs holds the text of each CRD in the crds directory of a release that has not rendered.
	CRDs [][]byte

	// releases lists the units that were asked for, and deferred holds them by the place of their definitions.
	releases []*unit
	deferred map[place]*unit
	skipped  []*release
}

// place is one of a unit's objects.
type place struct {
	parent   *unit
	position int
}

// AsIs returns the Plan's objects, with no HelmRelease expanded.
func (p Plan) AsIs() Expansion {
	e := Expansion{Plan: p, Findings: p.round.findings}
	for _, u := range p.round.units {
		e.Objects = e.Objects.WithDrafts(u.objects...)
	}
	return e
}

// releases returns a controller for each HelmRelease, and those in skip apart.
func (r *round) releases(skip map[manifest.ID]bool) (chosen, skipped []*release) {
	for _, parent := range r.units {
		for position, draft := range parent.objects {
			switch id := draft.ID(); {
			case id.GroupKind() != releaseKind:
			case skip[id]:
				skipped = append(skipped, newRelease(r, newUnit(parent, position)))
			default:
				u := cmp.Or(r.holders[place{parent, position}], newUnit(parent, position))
				chosen = append(chosen, newRelease(r, u))
			}
		}
	}
	return chosen, skipped
}

// Inputs describes what a HelmRelease is rendered from.
type Inputs struct {
	Digest string
	// MayMakeUnits is true if its objects may include a Kustomization, whose files are then inputs too.
	MayMakeUnits bool
}

// unitMarks holds texts that show, in a chart or in its values, that a release may make a unit.
var unitMarks = []string{"kind: Kustomization", "kind: ResourceSet", "flux2-sync"}

// Inputs returns those of each HelmRelease whose inputs are all known. It downloads no chart.
// shared stands for the inputs that all have in common.
func (p Plan) Inputs(ctx context.Context, shared string) map[manifest.ID]Inputs {
	releases, _ := p.round.releases(nil)
	all := make([]Inputs, len(releases))
	memo.Each(len(releases), func(i int) {
		if local, err := releases[i].localChart(ctx); err == nil {
			text := releases[i].inputs(local)
			all[i].Digest = fmt.Sprintf("%x", sha256.Sum256(append(text, shared...)))
			all[i].MayMakeUnits = hasUnitMark(text) || p.round.mayMakeUnits(local.Chart)
		}
	})
	byID := map[manifest.ID]Inputs{}
	// Several clusters may get a HelmRelease of one name. They count as one.
	for i, r := range releases {
		byID[r.id] = Inputs{byID[r.id].Digest + all[i].Digest, byID[r.id].MayMakeUnits || all[i].MayMakeUnits}
	}
	for i, r := range releases {
		if all[i].Digest == "" {
			delete(byID, r.id)
		}
	}
	return byID
}

// ReadLocalCharts puts the files of each chart that is in the work tree on record. An error is left for the render to
// report: the record then has the files that cause it.
func (p Plan) ReadLocalCharts(ctx context.Context) {
	releases, _ := p.round.releases(nil)
	memo.Each(len(releases), func(i int) { _, _ = releases[i].localChart(ctx) })
}

// mayMakeUnits reads the templates of each chart once. c may be nil.
func (f *Reconciler) mayMakeUnits(c *chart.Chart) bool {
	if c == nil {
		return false
	}
	isMarked, _ := f.markedCharts.Do(c.DigestWithSubcharts(), func() (bool, error) {
		return slices.ContainsFunc(c.Templates(), hasUnitMark), nil
	})
	return isMarked
}

func hasUnitMark(text []byte) bool {
	return slices.ContainsFunc(unitMarks, func(mark string) bool { return bytes.Contains(text, []byte(mark)) })
}

// Expand replaces each HelmRelease by its objects, except for those in skip. One that fails stays as it is, and so
// does one that is only inspected and lacks an input. If a release makes units or sources, the cluster is followed
// again with its objects.
func (p Plan) Expand(ctx context.Context, skip map[manifest.ID]bool) (Expansion, error) {
	r := p.round
	for range maxRounds {
		releases, skipped := r.releases(skip)
		if err := r.installWithinLimits(ctx, releases); err != nil {
			return p.AsIs(), err
		}
		if r.isCluster() && !r.Raw {
			r.offerAPIs(ctx, releases, skipped)
		}
		if !r.isCluster() {
			return r.expansionOf(releases, skipped), nil
		}
		installed := objectsToFollow(releases)
		if reflect.DeepEqual(installed, r.installed) {
			return r.expansionOf(releases, skipped), nil
		}
		var err error
		if r, err = r.follow(ctx, r.rootDir, r, installed); err != nil {
			return p.AsIs(), err
		}
	}
	return p.AsIs(), errEndless()
}

// installWithinLimits stops once the cluster has too many objects.
func (r *round) installWithinLimits(ctx context.Context, releases []*release) error {
	var total size
	total.objects.Store(r.size.objects.Load())
	memo.Each(len(releases), func(i int) {
		if release := releases[i]; !total.isExceeded() {
			release.err = release.reconcile(ctx)
			total.objects.Add(int64(release.objectCount()))
		}
	})
	return total.check()
}

func installEach(ctx context.Context, releases []*release) {
	memo.Each(len(releases), func(i int) { releases[i].err = releases[i].reconcile(ctx) })
}

// objectsToFollow returns the objects of each release that makes a unit or a source for this cluster, or nil.
func objectsToFollow(releases []*release) map[manifest.ID][]manifest.Draft {
	isForFlux := func(id manifest.ID) bool {
		isSource := id.Group == sourcev1.GroupVersion.Group || id.GroupKind() == generatorKind
		return isSource || controllers[id.GroupKind()] != nil
	}
	var installed map[manifest.ID][]manifest.Draft
	for _, r := range releases {
		if !r.isExpanded() || r.isRemote || !r.applies(isForFlux) {
			continue
		}
		if installed == nil {
			installed = map[manifest.ID][]manifest.Draft{}
		}
		r.objects = r.printed.Drafts()
		for i := range r.objects {
			r.objects[i].IsPrivate = !r.isCacheable
		}
		installed[r.id] = r.objects
	}
	return installed
}

func (r *round) expansionOf(releases, skipped []*release) Expansion {
	e := Expansion{Plan: Plan{r}, Findings: slices.Clone(r.findings), deferred: map[place]*unit{}, skipped: skipped}
	isCreated := map[manifest.ID]bool{}
	for _, release := range releases {
		u := release.unit
		u.created = r.neededFallbacks(u, isCreated)
		e.releases = append(e.releases, u)
		e.deferred[place{u.parent, u.position}] = u
		e.CRDs = append(e.CRDs, release.unrenderedCRDs...)
	}
	count := 0
	for _, u := range slices.Concat(r.units, e.releases) {
		count += u.objectCount()
	}
	e.Objects = slices.Grow(e.Objects, count)
	for _, parent := range r.units {
		for position, draft := range parent.objects {
			e.add(draft, e.deferred[place{parent, position}])
		}
	}
	return e
}

// add takes in one of the Plan's objects. child is the deferred unit that it defines, or nil.
func (e *Expansion) add(draft manifest.Draft, child *unit) {
	if child != nil {
		e.Findings = append(e.Findings, child.findings...)
	}
	if !child.isExpanded() {
		e.Objects = e.Objects.WithDrafts(draft)
		return
	}
	unprinted := child.created
	if child.printed == nil {
		unprinted = slices.Concat(unprinted, child.objects)
	}
	for _, object := range unprinted {
		object.Owner = draft.Owner
		e.Objects = e.Objects.WithDrafts(object)
	}
	for _, object := range child.printed {
		object.Owner = draft.Owner
		e.Objects = e.Objects.WithObject(object)
	}
	e.Replaced = append(e.Replaced, draft)
	e.Releases = append(e.Releases, child.releases...)
}

// isExpanded reports whether a deferred unit's objects take the place of its definition. u may be nil.
func (u *unit) isExpanded() bool { return u != nil && u.notFollowed == "" && u.err == nil }

// neededFallbacks returns the fallbacks of a unit that nothing else creates, and notes them in isCreated.
func (r *round) neededFallbacks(u *unit, isCreated map[manifest.ID]bool) []manifest.Draft {
	var needed []manifest.Draft
	for _, draft := range u.fallbacks {
		id := draft.ID()
		isOwn := u.applies(func(own manifest.ID) bool { return own == id })
		if !isOwn && !isCreated[id] && r.everything().exact(id) == nil {
			isCreated[id] = true
			needed = append(needed, draft)
		}
	}
	return needed
}
