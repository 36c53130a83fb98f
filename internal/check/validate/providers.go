package validate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// providers finds the objects that a reference may name.
type providers struct {
	index *cluster.Index
	// makers holds, by namespace, the objects for which an operator or a script may make more.
	makers     map[string]manifest.Set
	namespaces map[string]bool
	// releases holds the namespaces that a HelmRelease installs in.
	releases map[string]bool

	// classKinds holds the kinds of which there is a class. staticClasses holds a PersistentVolume of each class,
	// which then needs no StorageClass.
	classKinds    map[string]bool
	staticClasses map[string]manifest.Object

	// generated holds the ArtifactGenerator of each ExternalArtifact, and the resource for which an operator makes
	// each Secret. namesakes holds the latter by the Secret's name alone.
	generated map[manifest.ID]manifest.Object
	namesakes map[manifest.ID]manifest.Set
	// merged holds the Secrets that have keys from more than one place.
	merged map[manifest.ID]bool

	keys memo.Map[manifest.ID, []string]
	made memo.Map[manifest.ID, manifest.Set]
}

// copyAnnotation finds the annotations with which operators copy an object to other namespaces.
var copyAnnotation = regexp.MustCompile(`reflector\.v1\.k8s\.emberstack\.com/|replicator\.v1\.mittwald\.de/|kubed\.appscode\.com/sync`)

func newProviders(index *cluster.Index) *providers {
	p := &providers{
		index: index, makers: map[string]manifest.Set{}, releases: map[string]bool{},
		generated: map[manifest.ID]manifest.Object{}, merged: map[manifest.ID]bool{}, classKinds: map[string]bool{},
		namesakes: map[manifest.ID]manifest.Set{}, staticClasses: map[string]manifest.Object{},
		namespaces: map[string]bool{"default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true},
	}
	for _, object := range slices.Concat(index.Objects, index.Outside) {
		switch id := object.ID; {
		case id.IsCore("Namespace"):
			p.namespaces[id.Name] = true
		case id.Kind == "HelmRelease":
			spec := manifest.GetMap(object.Fields(), "spec")
			namespace := cmp.Or(manifest.GetString(spec, "targetNamespace"), id.Namespace)
			p.releases[namespace] = true
			p.namespaces[namespace] = p.namespaces[namespace] || manifest.Get(spec, "install", "createNamespace") == true
		case id.Kind == "ArtifactGenerator":
			p.addGenerator(object)
		case cluster.IsForSecret(id):
			p.addSecretOf(object)
		case isClass(id.Kind):
			p.classKinds[id.Kind] = true
		case id.IsCore("PersistentVolume"):
			p.staticClasses[manifest.GetString(object.Fields(), "spec", "storageClassName")] = object
		case isMaker(id):
			p.makers[id.Namespace] = append(p.makers[id.Namespace], object)
		}
	}
	// A release that was rendered without its values may lack any object.
	for _, gap := range index.GapsOf(cluster.MissingValues) {
		p.releases[gap.Object.Namespace] = true
	}
	return p
}

func (p *providers) addSecretOf(resource manifest.Object) {
	made := cluster.SecretMadeFor(resource.Fields())
	_, isTaken := p.generated[made.ID]
	p.merged[made.ID] = p.merged[made.ID] || made.IsMerged || isTaken || len(p.index.Find(made.ID)) > 0
	// External Secrets can be told to make another kind.
	if resource.MayHold("manifest") || strings.Contains(made.ID.Name, "${") {
		p.makers[made.ID.Namespace] = append(p.makers[made.ID.Namespace], resource)
	}
	if !made.IsMerged {
		p.generated[made.ID] = resource
		made.ID.Namespace = ""
		p.namesakes[made.ID] = append(p.namesakes[made.ID], resource)
	}
}

func (p *providers) addGenerator(generator manifest.Object) {
	for _, artifact := range manifest.GetMaps(generator.Fields(), "spec", "artifacts") {
		name := manifest.GetString(artifact, "name")
		namespace := cmp.Or(manifest.GetString(artifact, "namespace"), generator.ID.Namespace)
		p.generated[manifest.ID{Kind: "ExternalArtifact", Namespace: namespace, Name: name}] = generator
		// With a pattern, the names depend on the source's directories.
		if strings.Contains(name, "{") {
			p.makers[generator.ID.Namespace] = append(p.makers[generator.ID.Namespace], generator)
		}
	}
}

// isProvider reports whether a reference, which names no group, may mean an object. A custom resource may have the
// name of a core kind, as Knative's Service has.
func isProvider(id manifest.ID) bool { return id.Group == "" || kubeapi.New("v1", id.Kind) == nil }

// platformClass finds the classes that come with the common distributions, or that their operators make.
var platformClass = regexp.MustCompile(`^(default|standard|premium|gp[23]|(standard|premium|enterprise)-rw[ox]|` +
	`managed(-.+)?|azurefile.*|local-path|hostpath|microk8s-hostpath|longhorn(-static)?|do-block-storage.*|` +
	`hcloud-volumes|linode-block-storage.*|oci(-bv)?|csi-cinder.*|thin(-csi)?|ocs-.+|ibmc-.+|` +
	`openshift-.+|gmp-critical|traefik|gce.*|alb|cilium|istio|tailscale|nvidia.*|gvisor|kata.*)$`)

// mayComeWithPlatform reports whether a class is of those that a repository seldom defines.
func (p *providers) mayComeWithPlatform(class manifest.ID) bool {
	return platformClass.MatchString(class.Name) || class.Kind != "PriorityClass" && !p.classKinds[class.Kind]
}

// mayGetMoreIn reports whether a HelmRelease that is not expanded may bring objects to a namespace, or to the
// cluster if that is "". With isAnywhere, so may an operator that makes a namespace of its own.
func (p *providers) mayGetMoreIn(namespace string, isAnywhere bool) bool {
	if namespace == "" {
		return len(p.releases) > 0
	}
	return p.releases[namespace] || p.releases[""] || isAnywhere && !p.namespaces[namespace]
}

func isWorkload(kind string) bool {
	return kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet"
}

func isClass(kind string) bool {
	return kind == "StorageClass" || kind == "PriorityClass" || kind == "IngressClass" || kind == "RuntimeClass"
}

// first returns the first object of a kind and a name that passes a test.
func (p *providers) first(id manifest.ID, fits func(manifest.Object) bool) (manifest.Object, bool) {
	for _, object := range p.index.Named(id.Kind, id.Name) {
		if isProvider(object.ID) && fits(object) {
			return object, true
		}
	}
	return manifest.Object{}, false
}

func inNamespace(namespace string) func(manifest.Object) bool {
	return func(object manifest.Object) bool { return object.ID.Namespace == namespace }
}

// isCopied reports whether an operator copies an object to other namespaces.
func isCopied(object manifest.Object) bool {
	annotations := manifest.GetMap(object.Metadata(), "annotations")
	return slices.ContainsFunc(manifest.Keys(annotations), copyAnnotation.MatchString)
}

// find takes an object without a namespace to be in any, since Flux may give it one.
func (p *providers) find(id manifest.ID) (manifest.Object, bool) {
	isAnywhere := func(manifest.Object) bool { return id.Namespace == "" }
	bestFirst := []func(manifest.Object) bool{inNamespace(id.Namespace), inNamespace(""), isCopied, isAnywhere}
	for _, fits := range bestFirst {
		if object, exists := p.first(id, fits); exists {
			return object, true
		}
	}
	if volume, exists := p.staticClasses[id.Name]; exists && id.Kind == "StorageClass" {
		return volume, true
	}
	return p.generatorOf(id)
}

// generatorOf is find for an object that a controller is known to make.
func (p *providers) generatorOf(id manifest.ID) (manifest.Object, bool) {
	if generator, exists := p.generated[id]; exists {
		return generator, true
	}
	for _, generator := range p.namesakes[manifest.ID{Kind: id.Kind, Name: id.Name}] {
		if generator.ID.Namespace == "" || id.Namespace == "" || copyAnnotation.Match(generator.YAML) {
			return generator, true
		}
	}
	return manifest.Object{}, false
}

// lacks reports whether a ConfigMap or Secret lacks a key, or a Service a port. A controller may fill an empty one.
func (p *providers) lacks(object manifest.Object, key string) bool {
	keys, _ := p.keys.Do(object.ID, func() (keys []string, _ error) {
		fields := object.Fields()
		if cluster.IsForSecret(object.ID) {
			made := cluster.SecretMadeFor(fields)
			if !p.merged[made.ID] {
				keys = made.Keys
			}
			return keys, nil
		}
		for _, name := range []string{"data", "stringData", "binaryData"} {
			keys = append(keys, manifest.Keys(manifest.GetMap(fields, name))...)
		}
		for _, port := range manifest.GetMaps(fields, "spec", "ports") {
			keys = append(keys, manifest.GetString(port, "name"), fmt.Sprint(port["port"]))
		}
		return keys, nil
	})
	return len(keys) > 0 && !p.merged[object.ID] &&
		!slices.ContainsFunc(keys, func(has string) bool { return has == key || strings.Contains(has, "${") })
}

func isSource(id manifest.ID) bool { return id.Group == "source.toolkit.fluxcd.io" }

func isMaker(id manifest.ID) bool {
	return id.Kind == "Job" || id.Kind == "StatefulSet" || id.Kind == "HelmRelease" || !isFlux(id.Group) && !kubeapi.IsBuiltIn(id.Group)
}

// makersOf returns the makers for which a controller may make an object.
func (p *providers) makersOf(id manifest.ID) manifest.Set {
	makers, _ := p.made.Do(id, func() (manifest.Set, error) {
		if isClass(id.Kind) {
			return nil, nil
		}
		candidates := slices.Concat(p.makers[id.Namespace], p.makers[""])
		if id.Namespace == "" {
			candidates = slices.Concat(slices.Collect(maps.Values(p.makers))...)
		}
		return slices.DeleteFunc(candidates, func(maker manifest.Object) bool { return !p.mayComeFrom(id, maker) }), nil
	})
	return makers
}

// mayComeFrom reports whether a controller may make an object for another. Operators take its name from a field, as
// cert-manager and External Secrets do, or derive it from their resource's, as the operators of databases do.
func (p *providers) mayComeFrom(id manifest.ID, maker manifest.Object) bool {
	name, isSecret := maker.ID.Name, id.Kind == "Secret"
	switch {
	case maker.ID.Kind == "ArtifactGenerator":
		return id.Kind == "ExternalArtifact"
	case slices.Contains(fluxKinds, id.Kind) && !strings.Contains(maker.ID.Group, "fluxcd") && !maker.MayHold(id.Kind):
		return false
	case maker.ID.Kind == "StatefulSet":
		return id.Kind == "PersistentVolumeClaim" && strings.Contains(id.Name, "-"+name+"-")
	case maker.ID.Kind == "Job":
		return isSecret && p.mayCreateSecrets(maker)
	case isWorkload(id.Kind) && maker.ID.Kind != "ScaledObject" && !strings.HasSuffix(maker.ID.Kind, "Route"):
		// An operator puts a prefix or a suffix to the name of its resource, or has a fixed name for its workload.
		return strings.Contains(id.Name, name) && !strings.HasSuffix(maker.ID.Kind, "Monitor") ||
			strings.Contains(id.Name, strings.ToLower(maker.ID.Kind))
	case slices.Contains(consumerGroups, maker.ID.Group):
		return id.Kind == "Service" && strings.EqualFold(id.Name, maker.ID.Kind+"-operated")
	}
	isNamedAfter := id.Name == name || strings.HasPrefix(id.Name, name+"-") || strings.Contains(id.Name, "."+name+".")
	return isNamedAfter || isSecret && hasValue(maker, id.Name)
}

// hasValue reports whether a field of an object has a value, or a line of a config file within it does.
func hasValue(object manifest.Object, value string) bool {
	return slices.ContainsFunc(object.TextsWith(value), func(text manifest.Text) bool {
		return text.Key != "" && text.Value == value || strings.Contains(text.Value+"\n", ": "+value+"\n")
	})
}

// mayCreateSecrets reports whether a Job has a Role for that under its account's name, as the Jobs of charts do.
func (p *providers) mayCreateSecrets(job manifest.Object) bool {
	account := manifest.GetString(job.Fields(), "spec", "template", "spec", "serviceAccountName")
	role, exists := p.first(manifest.ID{Kind: "Role", Name: account}, inNamespace(job.ID.Namespace))
	return exists && allowsCreatingSecrets(role)
}

func allowsCreatingSecrets(role manifest.Object) bool {
	return slices.ContainsFunc(manifest.GetMaps(role.Fields(), "rules"), func(rule manifest.Map) bool {
		return slices.Contains(manifest.GetList(rule, "resources"), "secrets") &&
			slices.Contains(manifest.GetList(rule, "verbs"), "create")
	})
}

// ReleaseMayCreate reports whether the release of an object has a role to create the Secret that the object needs.
// Operators make their own certificates in that way.
func (v *Validator) ReleaseMayCreate(object manifest.Object, need Need) bool {
	release, hasRelease := object.HelmRelease()
	if !hasRelease || need.ID.Kind != "Secret" {
		return false
	}
	return slices.ContainsFunc(v.cluster.Index.Objects, func(role manifest.Object) bool {
		if role.ID.Kind != "Role" && role.ID.Kind != "ClusterRole" {
			return false
		}
		own, _ := role.HelmRelease()
		return own == release && allowsCreatingSecrets(role)
	})
}

// fluxKinds lists those that an ordinary operator does not make, even for a resource of the same name.
var fluxKinds = []string{
	"GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket", "HelmRelease", "Kustomization",
}

// consumerGroups have resources that often share their app's name, and make nothing under it.
var consumerGroups = []string{
	"monitoring.coreos.com", "gateway.networking.k8s.io", "networking.istio.io", "security.istio.io", "traefik.io", "cilium.io", "keda.sh", "autoscaling.k8s.io",
}
