// Package config turns flags and gitops-build.yaml into Targets.
package config

import (
	"slices"
	"time"

	"gitops-build/internal/disk"
)

// Options is all that can be set for one target. Each field is the one
// definition of a key, its flag, its help and its JSON Schema; see option.go
// for the tags.
type Options struct {
	Render
	Chart
	Compare
	Seal
	Publish
	Flux
}

// Render holds the options for every kind of target.
type Render struct {
	KubeVersion        string        `key:"kubeVersion" alias:"helm-kube-version" help:"Kubernetes ~version~ to render charts for and to validate against"`
	APIVersions        []string      `key:"apiVersions" short:"a" alias:"helm-api-versions" is:"commas" help:"extra API ~versions~ for .Capabilities, unless a helmCharts entry sets its own"`
	HelmVersion        int           `key:"helmVersion" help:"Helm's major ~version~ whose rules apply, 3 or 4 (default: 3, and 4 for HelmReleases)"`
	DefaultNamespace   string        `key:"defaultNamespace" is:"named" help:"~namespace~ for objects without one"`
	Generated          string        `key:"generated" is:"path,named" help:"SOPS ~file~ that holds the passwords and certificates that the charts generate"`
	Raw                bool          `key:"raw" help:"print exactly what kustomize and Helm print, without filling namespaces, changing hooks or correcting patches"`
	Stages             bool          `key:"stages" help:"split the objects into pre, main and post, so that Flux keeps the order of Helm's hooks"`
	Allow              []string      `key:"allow" is:"adds,commas" help:"turn a finding into a note, given as ~CODE[:KIND/NAME]~"`
	Strict             bool          `key:"strict" help:"turn the warnings that predict trouble in the cluster into errors"`
	Root               string        `key:"root" is:"path" help:"~directory~ that a target may read (default: the top of its Git repository)"`
	LoadRestrictor     string        `key:"loadRestrictor" help:"~LoadRestrictionsNone~ allows reads outside the root"`
	Recursive          bool          `key:"recursive" short:"r" help:"treat the target as a cluster, and also build every Flux Kustomization that it leads to"`
	LocalSources       Pairs         `key:"localSources" is:"adds,commas,keyed-path" help:"take a Flux source from a directory, as ~KIND/NAMESPACE/NAME=PATH~"`
	FetchSources       bool          `key:"fetchSources" help:"download the Git and OCI sources of a cluster"`
	Mirrors            []string      `key:"mirror" is:"adds" help:"download from another address, given as ~FROM=TO~"`
	FluxVersion        string        `key:"fluxVersion" help:"Flux ~version~ (default: what the cluster states)"`
	SchemaLocations    []string      `key:"schemaLocation" is:"adds,path" help:"path or URL ~template~ of schemas"`
	ExpandHelmReleases bool          `key:"expandHelmReleases" flag:"expand-helmreleases" help:"replace each Flux HelmRelease with the objects that it installs"`
	WithObjects        []string      `key:"withObjects" is:"path,named" help:"~path~ of other objects in the cluster, such as CRDs, HelmRelease sources and the answers to lookup"`
	Substitute         Pairs         `key:"substitute" is:"adds" help:"replace ${KEY} as Flux does, given as ~KEY=VALUE~"`
	NoExec             bool          `key:"noExec" help:"make any plugin or exec post-renderer an error"`
	PluginHome         string        `key:"pluginHome" is:"path" help:"~directory~ of legacy exec plugins (default: KUSTOMIZE_PLUGIN_HOME)"`
	PluginTimeout      time.Duration `key:"pluginTimeout" help:"how long one plugin may run"`
	Network            bool          `key:"network" help:"let container functions use the network"`
	Mount              []string      `key:"mount" help:"~mount~ for container functions, as type=bind,src=PATH,dst=PATH"`
	Env                []string      `key:"env" short:"e" help:"variable for container functions, as ~KEY[=VALUE]~"`
}

// Chart holds the options for a target that is a chart.
type Chart struct {
	Repo                 string         `key:"repo" help:"chart repository ~URL~; the target is then a chart's name"`
	Version              string         `key:"version" help:"chart version or ~range~"`
	ReleaseName          string         `key:"releaseName" is:"named" help:"release ~name~ (default: the chart's name)"`
	Namespace            string         `key:"namespace" short:"n" is:"named" help:"release ~namespace~"`
	Values               []string       `key:"values" short:"f" is:"path,named,commas" help:"values ~file~ or URL, plain or encrypted with SOPS"`
	Set                  []string       `key:"set" is:"adds" help:"set values, as ~KEY=VALUE~"`
	SetString            []string       `key:"setString" is:"adds" help:"set values as strings, as ~KEY=VALUE~"`
	SetJSON              []string       `key:"setJSON" flag:"set-json" is:"adds" help:"set values from JSON, as ~KEY=JSON~"`
	SetFile              []string       `key:"setFile" is:"adds,keyed-path" help:"set values from files, as ~KEY=PATH~"`
	SetLiteral           []string       `key:"setLiteral" is:"adds" help:"set one value verbatim, as ~KEY=VALUE~"`
	IncludeCRDs          *bool          `key:"includeCRDs" flag:"include-crds" help:"include the chart's crds directory"`
	NoHooks              bool           `key:"noHooks" help:"leave out all hooks"`
	SkipTests            bool           `key:"skipTests" help:"leave out test hooks, even with raw"`
	SkipSchemaValidation bool           `key:"skipSchemaValidation" help:"do not check values against the chart's schema"`
	PostRenderers        []PostRenderer `key:"postRenderers" flag:"-" help:"changes to the chart's output, made in order"`
	PostRenderer         string         `key:"postRenderer" is:"command" help:"~program~ that filters the chart's output, after postRenderers"`
	PostRendererArgs     []string       `key:"postRendererArgs" help:"~argument~ for the post-renderer"`
}

// Compare holds the options of verify and diff.
type Compare struct {
	Manifests string   `key:"manifests" is:"path,named" help:"~path~ of the committed manifests: a file, a directory or a kustomization"`
	Accepted  string   `key:"accepted" is:"path,named" help:"~file~ of the known differences from the manifests, which verify --accept writes"`
	Loose     bool     `key:"loose" help:"compare with handwritten manifests, ignoring Helm's labels, different names and Kubernetes' defaults"`
	Subset    bool     `key:"subset" help:"allow rendered objects that the manifests do not have"`
	Ignore    []Ignore `key:"ignore" is:"adds" help:"hide changes, as ~KIND[/NAME][:PATH]~"`
}

// Seal holds the options for secrets in the output.
type Seal struct {
	Recipients []string `key:"seal" is:"commas,yaml-path" help:"encrypt secret data for this age ~recipient~, or by the rules in this .sops.yaml"`
}

// SOPSConfig returns the path of the .sops.yaml to seal with, or "".
func (s Seal) SOPSConfig() string {
	if i := slices.IndexFunc(s.Recipients, disk.HasYAMLName); i >= 0 {
		return s.Recipients[i]
	}
	return ""
}

// Publish holds the options of push.
type Publish struct {
	To           string   `key:"to" is:"location,named" help:"~URL~ to publish to: oci://host/repo[:tag] or oci-layout://DIR[:tag]"`
	Tag          []string `key:"tag" is:"named,commas" help:"~tag~ to set; may hold {name}, {sha}, {shortSha}, {branch} and {gitTag}"`
	ImmutableTag []string `key:"immutableTag" is:"named,commas" help:"~tag~ to set once; the push fails if it already holds other content"`
	Subdir       string   `key:"subdir" is:"named" help:"~directory~ of the artifact that holds the manifests"`
	Source       string   `key:"source" help:"source ~URL~ to record (default: from Git)"`
	Revision     string   `key:"revision" help:"~revision~ to record (default: from Git)"`
	Annotations  Pairs    `key:"annotations" is:"adds" help:"annotation of the artifact, as ~KEY=VALUE~"`
	SignKey      string   `key:"signKey" is:"path" help:"cosign private ~key~: a file or env://NAME"`
}

// Flux holds the options for the objects that consume an artifact.
type Flux struct {
	FluxNamespace    string        `key:"fluxNamespace" is:"named" help:"~namespace~ of Flux's own objects"`
	Semver           string        `key:"semver" alias:"tag-semver" help:"follow the newest tag in this ~range~"`
	Digest           string        `key:"digest" help:"pin the artifact to this ~digest~"`
	PullSecret       string        `key:"pullSecret" alias:"secret-ref" help:"~Secret~ with the registry credentials"`
	Interval         time.Duration `key:"interval" help:"how often Flux reconciles"`
	Timeout          time.Duration `key:"timeout" help:"how long Flux waits for an apply"`
	TargetNamespace  string        `key:"targetNamespace" is:"named" help:"~namespace~ that Flux puts every object in"`
	Prune            bool          `key:"prune" help:"let Flux delete objects that leave the artifact"`
	Wait             bool          `key:"wait" help:"let Flux wait until the objects are ready"`
	ServiceAccount   string        `key:"serviceAccount" is:"named" help:"~ServiceAccount~ that Flux applies as"`
	KubeconfigSecret string        `key:"kubeconfigSecret" alias:"kubeconfig-secret-ref" is:"named" help:"~Secret~ with the kubeconfig of another cluster"`
	DependsOn        []string      `key:"dependsOn" is:"commas" help:"Kustomization that must be ready first, as ~[NAMESPACE/]NAME~"`
	DecryptionSecret string        `key:"decryptionSecret" help:"~Secret~ with the SOPS key (default: sops-age, if the objects need one)"`
	VerifySecret     string        `key:"verifySecret" help:"~Secret~ with the cosign public key (default: cosign-pub, if signKey is set)"`
}

// BuiltIn returns the options that hold when nothing is set.
func BuiltIn() Options {
	return Options{
		Render: Render{PluginTimeout: 5 * time.Minute},
		Flux:   Flux{FluxNamespace: "flux-system", Interval: 10 * time.Minute, Prune: true},
	}
}

// PostRenderer is one step of postRenderers. It has one of the two fields.
type PostRenderer struct {
	Kustomize *Patches `key:"kustomize" help:"patches and image changes"`
	Exec      *Exec    `key:"exec" help:"a program that reads and prints a YAML stream"`
}

// Patches has the shape of a HelmRelease's postRenderers[].kustomize.
type Patches struct {
	Patches []Patch `key:"patches" help:"strategic merge or JSON 6902 patches"`
	Images  []Image `key:"images" help:"image changes"`
}

// Patch is a strategic merge or JSON 6902 patch.
type Patch struct {
	Patch  string    `key:"patch" help:"the patch, as YAML text"`
	Path   string    `key:"path" is:"path" help:"a file that holds the patch"`
	Target *Selector `key:"target" help:"the objects to patch"`
}

// Selector picks objects as kustomize does.
type Selector struct {
	Group              string `key:"group"`
	Version            string `key:"version"`
	Kind               string `key:"kind"`
	Namespace          string `key:"namespace"`
	Name               string `key:"name"`
	AnnotationSelector string `key:"annotationSelector"`
	LabelSelector      string `key:"labelSelector"`
}

// Image changes the name, tag or digest of an image.
type Image struct {
	Name    string `key:"name"`
	NewName string `key:"newName"`
	NewTag  string `key:"newTag"`
	Digest  string `key:"digest"`
}

// Exec is a post-renderer program.
type Exec struct {
	Command string   `key:"command" is:"command" help:"the program; with a slash, a path from this file"`
	Args    []string `key:"args"`
	// Dir is the directory that the program runs in.
	Dir string
}

// Ignore hides the changes that match all of its fields. Kind, Namespace and
// Name may hold * wildcards.
type Ignore struct {
	Kind      string `key:"kind"`
	Namespace string `key:"namespace"`
	Name      string `key:"name"`
	Path      string `key:"path" help:"a field and all beneath it; without one, the whole object"`
}

// Pairs is a list of KEY=VALUE, in which a later key wins. The config file may
// also give it as a mapping.
type Pairs []string
