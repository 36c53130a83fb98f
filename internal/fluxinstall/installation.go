// Package fluxinstall tells which Flux a cluster runs: its version, and the feature gates and lockdown flags of its
// controllers. It reads them from the manifests of flux bootstrap, or from the Flux Operator's FluxInstance.
package fluxinstall

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gitops-build/internal/manifest"
)

// The controllers that build and apply objects.
const (
	KustomizeController = "kustomize-controller"
	HelmController      = "helm-controller"
)

var controllerNames = []string{
	KustomizeController, HelmController, "notification-controller", "image-reflector-controller",
	"image-automation-controller",
}

// Installation is the Flux of one cluster. The zero value is one of which nothing is known.
type Installation struct {
	Version Version
	// Controllers holds each controller whose arguments are known, by its name.
	Controllers map[string]Controller
	// Instance is nil unless the Flux Operator installs Flux.
	Instance *Instance
}

// Controller is what the arguments of one of Flux's controllers say.
type Controller struct {
	// ForbidsCrossNamespace is true under --no-cross-namespace-refs, and ForbidsRemoteBases under --no-remote-bases.
	ForbidsCrossNamespace, ForbidsRemoteBases bool
	// DefaultAccount is the ServiceAccount for an object that names none, or "".
	DefaultAccount string
	// Gates holds the feature gates that are set.
	Gates map[string]bool
}

// Cluster gives access to the objects of a cluster.
type Cluster struct {
	// Namespace is the one that Flux runs in, and Holders lists the cluster's HelmReleases and FluxInstances.
	Namespace string
	Holders   []manifest.ID
	// Find returns the fields of an object, or nil.
	Find func(manifest.ID) manifest.Map
}

// Read returns the Flux of a cluster. version, if it is not empty, replaces the one that the cluster states.
func Read(c Cluster, version string) Installation {
	flux := Installation{Controllers: map[string]Controller{}, Instance: findInstance(c)}
	for _, name := range controllerNames {
		deployment := c.Find(manifest.ID{Group: "apps", Kind: "Deployment", Namespace: c.Namespace, Name: name})
		arguments := append(flux.Instance.argumentsOf(name), argumentsIn(deployment)...)
		if deployment != nil || flux.Instance != nil && !flux.Instance.IsPartial {
			flux.Controllers[name] = parseArguments(arguments)
		}
	}
	flux.Version = ParseVersion(version)
	if version == "" {
		flux.Version = statedVersion(c, flux.Instance)
	}
	return flux
}

// controllerImage matches the image of kustomize-controller, whose minor version is that of Flux.
var controllerImage = regexp.MustCompile(`kustomize-controller:v1\.(\d+)\.`)

func statedVersion(c Cluster, instance *Instance) Version {
	if instance != nil {
		return ParseVersion(manifest.GetString(instance.Spec, "distribution", "version"))
	}
	labelled := []manifest.ID{
		{Group: "apps", Kind: "Deployment", Namespace: c.Namespace, Name: KustomizeController},
		{Group: "apps", Kind: "Deployment", Namespace: c.Namespace, Name: HelmController},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: kustomizationCRD},
	}
	for _, id := range labelled {
		fields := c.Find(id)
		version := ParseVersion(manifest.GetString(fields, "metadata", "labels", "app.kubernetes.io/version"))
		for _, container := range containersOf(fields) {
			match := controllerImage.FindStringSubmatch(manifest.GetString(container, "image"))
			// A label is left behind when only the images are upgraded.
			if match != nil && (!version.IsKnown() || version.release.String() != "2."+match[1]) {
				version = ParseVersion("2." + match[1])
			}
		}
		if version.IsKnown() {
			return version
		}
	}
	return Version{}
}

const kustomizationCRD = "kustomizations.kustomize.toolkit.fluxcd.io"

func containersOf(deployment manifest.Map) []manifest.Map {
	return manifest.GetMaps(deployment, "spec", "template", "spec", "containers")
}

func argumentsIn(deployment manifest.Map) []any {
	var arguments []any
	for _, container := range containersOf(deployment) {
		arguments = append(arguments, manifest.GetList(container, "args")...)
	}
	return arguments
}

func parseArguments(arguments []any) Controller {
	c := Controller{Gates: map[string]bool{}}
	for _, argument := range arguments {
		switch flag, value, _ := strings.Cut(fmt.Sprint(argument), "="); flag {
		case "--no-cross-namespace-refs":
			c.ForbidsCrossNamespace = value != "false"
		case "--no-remote-bases":
			c.ForbidsRemoteBases = value != "false"
		case "--default-service-account":
			c.DefaultAccount = value
		case "--feature-gates":
			for gate := range strings.SplitSeq(value, ",") {
				name, setting, _ := strings.Cut(gate, "=")
				// The controller does not start with another value.
				c.Gates[strings.TrimSpace(name)], _ = strconv.ParseBool(strings.TrimSpace(setting))
			}
		}
	}
	return c
}
