package kustomize

import (
	"cmp"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/strategicmerge"
)

// doubt is a step that may have done to an object what its author did not want. A later step may undo that, so it is
// judged by the output.
type doubt struct {
	object *object
	// judge is given the object as it is output, and all the objects.
	judge func(final *object, objects *set)
}

func (e *evaluator) judgeLater(o *object, judge func(final *object, objects *set)) {
	e.doubts = append(e.doubts, doubt{o, judge})
}

// snapshot returns the object as it is at this step, for a message to name it as the step does.
func (o *object) snapshot() *object { return newObject(o.Clone()) }

// judgeDoubts passes over the objects that are not output.
func (e *evaluator) judgeDoubts(objects *set) {
	for _, d := range e.doubts {
		finals := []*object{d.object}
		if d.object.removed {
			// A plugin or a generator may have put another in its place.
			finals = objects.withAnyID(d.object.currentID())
		}
		if len(finals) > 0 {
			d.judge(finals[0], objects)
		}
	}
}

// reportDifferences reports that kustomize's result of a patch is not the right one. If the output keeps that result,
// it does so only for a field that no later step repairs.
func (e *evaluator) reportDifferences(
	o *object, p *kustomization.Patch, differences []manifest.Path, want, got *yaml.Node,
) {
	named := o.snapshot()
	report := func(path manifest.Path) {
		e.reportMisapplied(p.At, named, "write this change as a JSON patch",
			"kustomize misapplies %s to %s, at %s", p.Name, named, cmp.Or(path.String(), "the top"))
	}
	if !e.AsKustomize || got == nil {
		report(differences[0])
		return
	}
	got = manifest.CloneNode(got)
	e.judgeLater(o, func(final *object, _ *set) {
		if path, isDamaged := strategicmerge.Unrepaired(differences, want, got, final.Root); isDamaged {
			report(path)
		}
	})
}

func (e *evaluator) reportReordering(o *object, p *kustomization.Patch, reordering strategicmerge.Reordering) {
	named := o.snapshot()
	e.judgeLater(o, func(final *object, _ *set) {
		if effect := reordering.EffectIn(final.Root); effect != "" {
			e.warn(finding.PatchReordered, p.At, named,
				"list the items in the patch in the order that they should have; "+
					"a name alone is enough for one that does not change",
				"%s moves the items that it names to the front of %s in %s: %s", p.Name, reordering.Path, named, effect)
		}
	})
}

// reportAddedSelector warns of a Service that labels have given its selector, unless that finds its own Pods.
func (e *evaluator) reportAddedSelector(o *object, at kustomization.Position) {
	named := o.snapshot()
	e.judgeLater(o, func(service *object, objects *set) {
		serves := func(other *object) bool { return servesPods(service, other) }
		hasEndpoints := func(other *object) bool { return isEndpointsOf(service, other) }
		isMeant := slices.ContainsFunc(objects.all(), serves) && !slices.ContainsFunc(objects.all(), hasEndpoints)
		if !isMeant && hasSelector(service) {
			e.warn(finding.SelectorAdded, at, named,
				"if the Service should select those Pods, write its selector out; "+
					"if not, use labels without includeSelectors",
				"these labels give a selector to %s, which had none, so it sends its traffic to the Pods that match",
				named)
		}
	})
}

func hasSelector(service *object) bool { return len(itemsOf(service.Root, "spec", "selector")) > 0 }

func itemsOf(node *yaml.Node, keys ...string) []*yaml.Node {
	if list := manifest.Child(node, keys...); list != nil {
		return list.Content
	}
	return nil
}

func isEndpointsOf(service, o *object) bool {
	id := o.currentID()
	name := manifest.ChildText(o.Root, "metadata", "labels", "kubernetes.io/service-name")
	if id.Kind == "Endpoints" {
		name = id.Name
	} else if id.Kind != "EndpointSlice" {
		return false
	}
	// Kustomize does not rename the label of an EndpointSlice along with its Service.
	return id.IsNsEquals(service.currentID()) && (name == service.currentID().Name || name == service.originalID().Name)
}

// servesPods reports whether a Service selects the Pods of a workload, on a port that they have.
func servesPods(service, workload *object) bool {
	pod := manifest.Child(workload.Root, "spec", "template")
	if workload.currentID().Kind == "Pod" {
		pod = workload.Root
	}
	if pod == nil || !workload.currentID().IsNsEquals(service.currentID()) {
		return false
	}
	for pair := range slices.Chunk(itemsOf(service.Root, "spec", "selector"), 2) {
		label := manifest.Child(pod, "metadata", "labels", pair[0].Value)
		if label == nil || label.Value != pair[1].Value {
			return false
		}
	}
	var offered []string
	containers := slices.Concat(itemsOf(pod, "spec", "containers"), itemsOf(pod, "spec", "initContainers"))
	for _, container := range containers {
		for _, port := range itemsOf(container, "ports") {
			offered = append(offered, manifest.ChildText(port, "containerPort"), manifest.ChildText(port, "name"))
		}
	}
	ports := itemsOf(service.Root, "spec", "ports")
	// A headless Service without ports only gives the Pods their names.
	return len(ports) == 0 || slices.ContainsFunc(ports, func(port *yaml.Node) bool {
		wanted := cmp.Or(manifest.ChildText(port, "targetPort"), manifest.ChildText(port, "port"))
		return slices.Contains(offered, wanted)
	})
}
