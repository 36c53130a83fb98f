package helm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	helm3util "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"

	"gitops-build/internal/fault"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/version"
)

// DefaultKubeVersion is the Kubernetes release of the client library that is
// linked, as in Helm's own binary.
var DefaultKubeVersion = sync.OnceValue(func() string {
	if minor := strings.Split(version.Module("k8s.io/client-go"), "."); len(minor) > 1 {
		return "1." + minor[1] + ".0"
	}
	return strings.TrimPrefix(helm3util.DefaultCapabilities.KubeVersion.Version, "v")
})

// resolveCapabilities settles what the cluster is assumed to be.
func (j *job) resolveCapabilities(wantedKube string) (err error) {
	asked := cmp.Or(j.KubeVersion, DefaultKubeVersion())
	if j.kubeVersion, err = common.ParseKubeVersion(asked); err != nil {
		return fault.Errorf("%q is not a Kubernetes version", asked).WithFix("write it as 1.34.0")
	}
	if wantedKube != "" && !helm3util.IsCompatibleRange(wantedKube, j.kubeVersion.String()) {
		return fault.Errorf("it needs Kubernetes %s, not %s", wantedKube, j.kubeVersion).WithFix("give your cluster's version with --kube-version")
	}
	if j.Raw {
		// helm template lists every API version that its client library knows, and no kind.
		j.apiVersions = slices.Concat(versionSet(common.DefaultVersionSet), j.APIVersions)
		return nil
	}
	minor, err := strconv.Atoi(j.kubeVersion.Minor)
	j.apiVersions = slices.Concat(servedAPIs(minor), j.APIVersions, APIsOf(j.cluster))
	slices.Sort(j.apiVersions)
	j.apiVersions = slices.Compact(j.apiVersions)
	return err
}

// servedAPIs returns what a default cluster of Kubernetes 1.minor serves, as group/version and group/version/Kind.
func servedAPIs(minor int) versionSet {
	var served versionSet
	for _, api := range kubeapi.All() {
		if !api.IsServed(minor) {
			continue
		}
		served = append(served, api.Version)
		for _, kind := range api.Kinds {
			served = append(served, api.Version+"/"+kind)
		}
	}
	return served
}

// versionSet is .Capabilities.APIVersions. Templates use it as a list, and call its method.
type versionSet []string

// watchers maps the first item of a versionSet to its recorder, since a list has no room for one.
var watchers sync.Map

// watched returns a copy of the set that tells r which checks come back false, until stop is called.
func (s versionSet) watched(r *recorder) (set versionSet, stop func()) {
	set = slices.Clone(s)
	watchers.Store(&set[0], r)
	return set, func() { watchers.Delete(&set[0]) }
}

// Has reports whether the cluster serves an API version, or a kind in one.
func (s versionSet) Has(api string) bool {
	if slices.Contains(s, api) {
		return true
	}
	if watcher, ok := watchers.Load(&s[0]); ok {
		r := watcher.(*recorder)
		r.missingAPIs = append(r.missingAPIs, api)
	}
	return false
}

// capabilities is .Capabilities, with the types of one version of Helm.
type capabilities[Kube, Helm any] struct {
	KubeVersion Kube
	APIVersions versionSet
	HelmVersion Helm
}

func newCapabilities[Kube, Helm any](kube Kube, apis versionSet, helm Helm) *capabilities[Kube, Helm] {
	return &capabilities[Kube, Helm]{kube, apis, helm}
}

func (j *job) capabilities(apis versionSet) any {
	if j.HelmVersion == Helm3 {
		build := helm3util.DefaultCapabilities.HelmVersion
		build.Version = Helm3.Linked()
		return newCapabilities(helm3util.KubeVersion{Version: j.kubeVersion.String(), Major: j.kubeVersion.Major, Minor: j.kubeVersion.Minor}, apis, build)
	}
	build := common.DefaultCapabilities.HelmVersion
	build.Version = Helm4.Linked()
	return newCapabilities(*j.kubeVersion, apis, build)
}
