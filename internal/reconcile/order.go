package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// Step is a point that an applier reaches.
type Step struct {
	*Applier
	// IsReady is false for the point at which its objects are applied, and true for that at which it is Ready.
	IsReady bool
}

// Reason says why one step waits for another.
type Reason int

// The reasons for a Wait.
const (
	// ToBeApplied is the wait of any applier for its own objects to be applied.
	ToBeApplied Reason = iota
	// ForDefinition is the wait for the parent, which creates the applier.
	ForDefinition
	ForDependency
	// ForHealth is the wait for an object of its own under wait, or for one in healthChecks.
	ForHealth
	// ForObject is the wait for an object without which the dry run fails, or a Pod does not start.
	ForObject
)

// Wait is something that must happen before a step.
type Wait struct {
	Step
	Reason Reason
	// Needed is the object that is waited for, and NeededBy the one that needs it. Either may be zero.
	// A CRD is needed as the group and the kind that it defines.
	Needed, NeededBy manifest.ID
	// AnyOf lists the steps of which one is enough.
	AnyOf []Step
}

// Deadlock is a cycle of waits. Each one waits for the step of the next.
type Deadlock []Wait

// Order is how an empty cluster comes up.
type Order struct {
	// Deadlocks lists the cycles that keep it from ever becoming Ready. Flux retries what fails, so an order that is
	// merely left to chance is none.
	Deadlocks []Deadlock
	// Borrowed holds what is needed, and is not in the repository.
	Borrowed map[manifest.ID]bool
}

// Order works out what waits for what. given holds the objects that are there before Flux starts, and may be nil.
func (m *Model) Order(given map[manifest.ID]bool) Order {
	o := m.newOrdering(given)
	for _, a := range m.Appliers {
		o.addWaitsToApply(a)
		o.addWaitsToBeReady(a, true)
	}
	return Order{Deadlocks: o.deadlocks(), Borrowed: o.borrowed}
}

// HasDeadlock reports whether Order would find one. It reads the Pods only of the appliers that a dependsOn leads to.
// What the others' Pods need closes no cycle, since nothing that is applied waits for them.
func (m *Model) HasDeadlock() bool {
	o := m.newOrdering(nil)
	var awaited []*Applier
	for _, a := range m.Appliers {
		o.addWaitsToApply(a)
		o.addWaitsToBeReady(a, false)
		awaited = append(awaited, o.readyBefore(Step{Applier: a})...)
	}
	isDone := map[*Applier]bool{}
	// Each applier may add more to the list.
	for i := 0; i < len(awaited); i++ {
		if a := awaited[i]; !isDone[a] {
			isDone[a] = true
			o.addWaitsToBeReady(a, true)
			awaited = append(awaited, o.readyBefore(Step{a, true})...)
		}
	}
	return len(o.deadlocks()) > 0
}

func (m *Model) newOrdering(given map[manifest.ID]bool) ordering {
	o := ordering{
		Model: m, given: given, waits: map[Step][]Wait{}, made: m.madeSecrets(), borrowed: map[manifest.ID]bool{},
		creators: map[string][]Step{}, isAdded: map[waitKey]bool{},
	}
	for _, a := range m.Appliers {
		if manifest.Get(a.Spec(), "install", "createNamespace") == true {
			o.creators[a.TargetNamespace()] = append(o.creators[a.TargetNamespace()], Step{Applier: a})
		}
	}
	return o
}

// readyBefore returns the appliers that a step waits for to be Ready.
func (o ordering) readyBefore(step Step) []*Applier {
	var appliers []*Applier
	for _, wait := range o.waits[step] {
		for _, other := range wait.AnyOf {
			if other.IsReady {
				appliers = append(appliers, other.Applier)
			}
		}
	}
	return appliers
}

// deadlocks reaches each step that can be reached, and returns the cycles that are in the way of the others.
func (o ordering) deadlocks() []Deadlock {
	var steps []Step
	for _, a := range o.Appliers {
		steps = append(steps, Step{a, false}, Step{a, true})
	}
	isReached := map[Step]bool{}
	isBlocked := func(w Wait) bool { return !slices.ContainsFunc(w.AnyOf, func(s Step) bool { return isReached[s] }) }
	var deadlocks []Deadlock
	for {
		pending := len(steps)
		steps = slices.DeleteFunc(steps, func(s Step) bool {
			isReached[s] = isReached[s] || !slices.ContainsFunc(o.waits[s], isBlocked)
			return isReached[s]
		})
		if len(steps) == 0 {
			return deadlocks
		}
		if len(steps) < pending {
			continue
		}
		// The cycle then counts as broken, so that what merely waits behind it is not reported.
		cycle := o.cycleFrom(steps[0], isBlocked)
		deadlocks = append(deadlocks, cycle)
		o.drop(cycle[0])
	}
}

// ordering is the graph of waits.
type ordering struct {
	*Model
	given, borrowed map[manifest.ID]bool
	waits           map[Step][]Wait
	// made holds the objects for which an operator makes each Secret.
	made map[manifest.ID][]*Object
	// creators holds the releases that create each namespace if it is missing.
	creators map[string][]Step
	isAdded  map[waitKey]bool
}

// waitKey is equal for the waits of which one is enough to keep.
type waitKey struct {
	step   Step
	reason Reason
	needed manifest.ID
}

// cycleFrom follows blocked waits until it meets a step again. The result starts with the wait that is likeliest to
// be the mistake: one for an object, or else one for health.
func (o ordering) cycleFrom(step Step, isBlocked func(Wait) bool) Deadlock {
	var path Deadlock
	for {
		if i := slices.IndexFunc(path, func(w Wait) bool { return w.Step == step }); i >= 0 {
			path = path[i:]
			break
		}
		wait := o.waits[step][slices.IndexFunc(o.waits[step], isBlocked)]
		path = append(path, wait)
		step = wait.AnyOf[0]
	}
	first := 0
	for i, w := range path {
		if cmp.Or(cmp.Compare(w.Reason, path[first].Reason), cmp.Compare(path[first].String(), w.String())) > 0 {
			first = i
		}
	}
	return slices.Concat(path[first:], path[:first])
}

func (o ordering) drop(wait Wait) {
	o.waits[wait.Step] = slices.DeleteFunc(o.waits[wait.Step], func(other Wait) bool {
		return other.Reason == wait.Reason && other.Needed == wait.Needed
	})
}

func (o ordering) add(wait Wait) {
	if key := (waitKey{wait.Step, wait.Reason, wait.Needed}); len(wait.AnyOf) > 0 && !o.isAdded[key] {
		o.isAdded[key] = true
		o.waits[wait.Step] = append(o.waits[wait.Step], wait)
	}
}

// addWaitsToApply adds none for a suspended applier. That does not run, and so takes no part in a cycle.
func (o ordering) addWaitsToApply(a *Applier) {
	if a.IsSuspended() {
		return
	}
	step := Step{Applier: a}
	for _, dependency := range a.DependsOn() {
		if !a.HasOwnTestFor(dependency) {
			o.add(Wait{Step: step, Reason: ForDependency, Needed: dependency.ID, AnyOf: []Step{{dependency, true}}})
		}
	}
	// Bootstrapping creates the root, and whatever it needs to run.
	if a.Parent != nil {
		o.add(Wait{Step: step, Reason: ForDefinition, Needed: a.ID, AnyOf: []Step{{Applier: a.Parent}}})
		for _, id := range a.inputs() {
			o.need(step, id, a.ID, o.providersOf(id))
		}
		o.needPermissions(step)
	}
	last := ""
	for _, object := range a.Objects {
		namespace := manifest.ID{Kind: "Namespace", Name: object.Key.Namespace}
		if namespace.Name != last && o.isCreated(namespace) {
			last = namespace.Name
			o.needFromOther(step, namespace, object, o.providersOf(namespace))
		}
		if !kubeapi.IsBuiltIn(object.Key.Group) && !isFlux(object.Key.Group) && !a.probes(object.Key.Group) {
			o.needDefinition(step, object)
		}
	}
}

// needPermissions makes a tenant wait for the first binding of its account.
func (o ordering) needPermissions(step Step) {
	account := manifest.ID{Kind: "ServiceAccount", Namespace: step.ID.Namespace, Name: step.Account()}
	if account.Name == "" {
		return
	}
	var providers []Step
	var needed manifest.ID
	for _, binding := range o.BindingsOf(account) {
		if binding.By == nil {
			return
		}
		providers = append(providers, Step{Applier: binding.By})
		needed = cmp.Or(needed, binding.Key)
	}
	// An account that applies its own binding has got it by hand at first.
	if len(providers) > 0 && !slices.Contains(providers, step) {
		o.need(step, needed, step.ID, providers)
	}
}

// isFlux reports whether the CRDs of a group are there before Flux starts.
func isFlux(group string) bool {
	return strings.HasSuffix(group, ".fluxcd.io") || group == manifest.OperatorGroup
}

// probes reports whether a release's chart asks for an API group, and so leaves its objects out until it is there.
func (a *Applier) probes(group string) bool {
	return slices.ContainsFunc(a.Chart().ProbedAPIs, func(api string) bool { return strings.HasPrefix(api, group+"/") })
}

// isCreated is false for a namespace that every cluster with Flux has.
func (o ordering) isCreated(namespace manifest.ID) bool {
	given := []string{"", "default", "kube-system", "kube-public", "kube-node-lease", o.Settings.FluxNamespace}
	return !slices.Contains(given, namespace.Name)
}

func (o ordering) needDefinition(step Step, object *Object) {
	var providers []Step
	crds := o.Definitions(object.Key)
	for _, crd := range crds {
		if o.IsOutside(crd.ID) {
			return
		}
		providers = append(providers, Step{Applier: crd.By})
	}
	// Helm installs the crds directory first. It looks up every kind of its templates before it applies any.
	if step.IsRelease() && !object.IsHook() && len(crds) == 1 && !crds[0].NoPrune && !crds[0].IsHook() {
		o.need(step, object.Key.GroupKind(), object.ID, providers)
	} else {
		o.needFromOther(step, object.Key.GroupKind(), object, providers)
	}
}

// needFromOther is need for a Namespace or a CRD, which an applier applies before its other objects.
func (o ordering) needFromOther(step Step, id manifest.ID, by *Object, providers []Step) {
	if !slices.Contains(providers, step) {
		o.need(step, id, by.ID, providers)
	}
}

func (o ordering) need(step Step, id, by manifest.ID, providers []Step) {
	if len(providers) == 0 {
		o.borrowed[id] = true
	}
	if !o.given[id] && !o.IsOutside(id) {
		o.add(Wait{Step: step, Reason: ForObject, Needed: id, NeededBy: by, AnyOf: providers})
	}
}

// providersOf returns the steps after which an object exists. With none, it is taken to come from elsewhere.
func (o ordering) providersOf(id manifest.ID) []Step {
	var steps []Step
	for _, object := range slices.Concat(o.Copies(id), o.made[id]) {
		steps = append(steps, Step{Applier: object.By})
	}
	if !id.IsCore("Namespace") || len(steps) == 0 {
		return steps
	}
	return append(steps, o.creators[id.Name]...)
}

// inputs lists the objects without which the controller does not start on it.
func (a *Applier) inputs() []manifest.ID {
	spec := a.Spec()
	if a.IsResourceSet() {
		var ids []manifest.ID
		for _, reference := range manifest.GetMaps(spec, "dependsOn") {
			ids = append(ids, a.dependency(reference))
		}
		return ids
	}
	ids := []manifest.ID{a.Source()}
	references := slices.Concat(manifest.GetMaps(spec, "valuesFrom"),
		manifest.GetMaps(spec, "postBuild", "substituteFrom"))
	for _, reference := range references {
		if reference["optional"] != true {
			ids = append(ids, a.resolve(reference, manifest.ID{Kind: manifest.GetString(reference, "kind")}))
		}
	}
	// The key for decryption is left out. The first one is always made by hand, even if Git has a copy.
	return ids
}

func (o ordering) addWaitsToBeReady(a *Applier, withPods bool) {
	if a.IsSuspended() {
		return
	}
	step := Step{a, true}
	o.add(Wait{Step: step, Reason: ToBeApplied, AnyOf: []Step{{Applier: a}}})
	for _, id := range a.HealthChecks() {
		o.add(Wait{Step: step, Reason: ForHealth, Needed: id, AnyOf: o.healthOf(id)})
		if withPods {
			o.needPods(step, o.Object(id))
		}
	}
	if !a.Waits() {
		return
	}
	for _, object := range a.Objects {
		// Flux leaves a Kustomization's own definition out of its health check.
		if child := o.Applier(object.Key); child != nil && child != a {
			o.add(Wait{Step: step, Reason: ForHealth, Needed: child.ID, AnyOf: []Step{{child, true}}})
		}
		if withPods {
			o.needPods(step, object)
		}
	}
}

func (o ordering) healthOf(id manifest.ID) []Step {
	if applier := o.Applier(id); applier != nil {
		return []Step{{applier, true}}
	}
	return o.providersOf(id)
}

// needPods makes a step wait for all that the Pods of an object need, or for the class of a claim.
// object may be nil.
func (o ordering) needPods(step Step, object *Object) {
	if object != nil && object.Key.IsCore("PersistentVolumeClaim") {
		class := storageClass(manifest.GetString(object.Spec(), "storageClassName"))
		o.need(step, class, object.ID, o.providersOf(class))
	}
	workload, isWorkload := o.WorkloadOf(object)
	if !isWorkload || workload.Replicas == 0 || workload.Key.Kind == "CronJob" {
		return
	}
	for _, id := range workload.needs() {
		o.need(step, id, workload.ID, o.providersOf(id))
	}
}
