package reconcile

import "gitops-build/internal/fluxinstall"

var controllerNames = map[string]string{
	"Kustomization": fluxinstall.KustomizeController, "HelmRelease": fluxinstall.HelmController,
	"Alert": "notification-controller", "Receiver": "notification-controller",
	"ImagePolicy": "image-reflector-controller", "ImageUpdateAutomation": "image-automation-controller",
	"ResourceSet": "flux-operator",
}

// Controller returns the settings of the controller of a kind.
func (m *Model) Controller(kind string) fluxinstall.Controller {
	return m.Flux().Controllers[controllerNames[kind]]
}
