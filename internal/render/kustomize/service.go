package kustomize

import (
	"cmp"
	"slices"
	"strconv"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// reportAddedSelector warns of a Service that labels have given its selector, unless that finds just its own Pods.
func (e *evaluator) reportAddedSelector(o *object, at kustomization.Position) {
	named := o.snapshot()
	e.judgeLater(o, func(service *object, objects *set) {
		isEndpoints := func(other *object) bool { return isEndpointsOf(service, other) }
		isMeant := !slices.ContainsFunc(objects.all(), isEndpoints) && reachesOwnPods(service, objects.all())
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

// reachesOwnPods reports whether a Service sends traffic to Pods that listen for it, and to no others.
func reachesOwnPods(service *object, objects []*object) bool {
	ports := itemsOf(service.Root, "spec", "ports")
	// A Pod gets no traffic for a named port that it lacks, and gets that for a number in any case.
	hasNumber := slices.ContainsFunc(ports, func(port *yaml.Node) bool {
		_, err := strconv.Atoi(targetOf(port))
		return err == nil
	})
	reachesAny := false
	for _, workload := range objects {
		pod := selectedPod(service, workload)
		if pod == nil {
			continue
		}
		offered := portsOf(pod)
		isOffered := func(port *yaml.Node) bool { return slices.Contains(offered, portName(port, targetOf(port))) }
		// A Service without ports only names the Pods. Pods need not declare their ports, and then the name must tell.
		isNamesake := len(offered) == 0 && workload.currentID().Name == service.currentID().Name
		listens := len(ports) == 0 || isNamesake || slices.ContainsFunc(ports, isOffered)
		if !listens && hasNumber {
			return false
		}
		reachesAny = reachesAny || listens
	}
	return reachesAny
}

// selectedPod returns a workload's Pod template if a Service selects it, and else nil.
func selectedPod(service, workload *object) *yaml.Node {
	pod := manifest.Child(workload.Root, "spec", "template")
	if workload.currentID().Kind == "Pod" {
		pod = workload.Root
	}
	if pod == nil || !workload.currentID().IsNsEquals(service.currentID()) {
		return nil
	}
	for pair := range slices.Chunk(itemsOf(service.Root, "spec", "selector"), 2) {
		label := manifest.Child(pod, "metadata", "labels", pair[0].Value)
		if label == nil || label.Value != pair[1].Value {
			return nil
		}
	}
	return pod
}

// portsOf lists each port of a Pod by its number and by its name.
func portsOf(pod *yaml.Node) []string {
	var offered []string
	containers := slices.Concat(itemsOf(pod, "spec", "containers"), itemsOf(pod, "spec", "initContainers"))
	for _, container := range containers {
		for _, port := range itemsOf(container, "ports") {
			for _, key := range []string{"containerPort", "name"} {
				offered = append(offered, portName(port, manifest.ChildText(port, key)))
			}
		}
	}
	return offered
}

func targetOf(port *yaml.Node) string {
	return cmp.Or(manifest.ChildText(port, "targetPort"), manifest.ChildText(port, "port"))
}

func portName(port *yaml.Node, nameOrNumber string) string {
	return nameOrNumber + "/" + cmp.Or(manifest.ChildText(port, "protocol"), "TCP")
}
