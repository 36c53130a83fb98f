package reconcile

import (
	"cmp"
	"fmt"
	"strings"

	"gitops-build/internal/manifest"
)

// Controller is how one of Flux's controllers is locked down.
type Controller struct {
	// ForbidsCrossNamespace is true under --no-cross-namespace-refs.
	ForbidsCrossNamespace bool
	// DefaultAccount is the ServiceAccount for an object that names none, or "".
	DefaultAccount string
}

var controllerNames = map[string]string{
	"Kustomization": "kustomize-controller", "HelmRelease": "helm-controller",
	"Alert": "notification-controller", "Receiver": "notification-controller",
	"ImagePolicy": "image-reflector-controller", "ImageUpdateAutomation": "image-automation-controller",
}

// Controller returns the settings of the controller of a kind, from its Deployment or from the FluxInstance.
func (m *Model) Controller(kind string) Controller {
	var c Controller
	instance := manifest.ID{Group: "fluxcd.controlplane.io", Kind: "FluxInstance", Name: "flux"}
	settings := manifest.GetMap(m.fluxSpec(instance), "cluster")
	if settings["multitenant"] == true {
		c.ForbidsCrossNamespace = true
		c.DefaultAccount = cmp.Or(manifest.GetString(settings, "tenantDefaultServiceAccount"), "default")
	}
	deployment := manifest.ID{Group: "apps", Kind: "Deployment", Name: controllerNames[kind]}
	for _, container := range manifest.GetMaps(m.fluxSpec(deployment), "template", "spec", "containers") {
		for _, argument := range manifest.GetList(container, "args") {
			switch flag, value, _ := strings.Cut(fmt.Sprint(argument), "="); flag {
			case "--no-cross-namespace-refs":
				c.ForbidsCrossNamespace = value != "false"
			case "--default-service-account":
				c.DefaultAccount = value
			}
		}
	}
	return c
}

// fluxSpec returns the spec of an object in Flux's namespace, or nil. It may be in --with-objects.
func (m *Model) fluxSpec(id manifest.ID) manifest.Map {
	id.Namespace = m.Settings.FluxNamespace
	if own := m.Object(id); own != nil {
		return own.Spec()
	}
	for _, outside := range m.Outside {
		if outside.ID == id {
			return manifest.GetMap(outside.Fields(), "spec")
		}
	}
	return nil
}
