package validate

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	notificationv1beta3 "github.com/fluxcd/notification-controller/api/v1beta3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	watcherv1beta1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
)

// fluxRules stand in for the most often broken parts of Flux's CRDs, where those are not available.
func fluxRules() []rule {
	return []rule{
		on(func(a at, s *kustomizev1.KustomizationSpec) {
			requiredOneOf(a, "sourceRef.kind", s.SourceRef.Kind, "GitRepository", "OCIRepository", "Bucket", "ExternalArtifact")
			oneOf(a, "deletionPolicy", s.DeletionPolicy, "MirrorPrune", "Delete", "WaitForTermination", "Orphan")
		}),
		on(func(a at, d *kustomizev1.Decryption) { oneOf(a, "provider", d.Provider, "sops") }),
		on(func(a at, r *kustomizev1.SubstituteReference) {
			oneOf(a, "kind", r.Kind, "ConfigMap", "Secret")
		}),
		on(func(a at, s *helmv2.HelmReleaseSpec) {
			a.exactlyOne("chart and chartRef", s.Chart != nil, s.ChartRef != nil)
			a.refuse(len(s.ReleaseName) > 53, "releaseName", "must have at most 53 characters")
		}),
		on(func(a at, s *helmv2.HelmChartTemplateSpec) {
			requiredOneOf(a, "sourceRef.kind", s.SourceRef.Kind, "HelmRepository", "GitRepository", "Bucket")
			oneOf(a, "reconcileStrategy", s.ReconcileStrategy, "ChartVersion", "Revision")
		}),
		on(func(a at, r *helmv2.CrossNamespaceSourceReference) {
			requiredOneOf(a, "kind", r.Kind, "OCIRepository", "HelmChart", "ExternalArtifact")
		}),
		on(func(a at, r *helmv2.ValuesReference) {
			oneOf(a, "kind", r.Kind, "ConfigMap", "Secret")
		}),
		on(func(a at, i *helmv2.Install) { oneOf(a, "crds", i.CRDs, "Skip", "Create", "CreateReplace") }),
		on(func(a at, u *helmv2.Upgrade) { oneOf(a, "crds", u.CRDs, "Skip", "Create", "CreateReplace") }),
		on(func(a at, s *sourcev1.GitRepositorySpec) {
			a.form("url", s.URL, withScheme("https", "http", "ssh"))
		}),
		on(func(a at, s *sourcev1.OCIRepositorySpec) {
			a.form("url", s.URL, withScheme("oci"))
		}),
		on(func(a at, s *sourcev1.HelmRepositorySpec) {
			a.form("url", s.URL, withScheme("https", "http", "oci"))
			oneOf(a, "type", s.Type, "default", "oci")
		}),
		on(func(a at, s *helmv2.InstallStrategy) {
			oneOf(a, "name", s.Name, "RemediateOnFailure", "RetryOnFailure")
		}),
		on(func(a at, s *helmv2.UpgradeStrategy) {
			oneOf(a, "name", s.Name, "RemediateOnFailure", "RetryOnFailure")
		}),
		on(func(a at, d *helmv2.DriftDetection) { oneOf(a, "mode", d.Mode, "enabled", "warn", "disabled") }),
		on(func(a at, s *notificationv1beta3.AlertSpec) {
			oneOf(a, "eventSeverity", s.EventSeverity, "info", "error")
		}),
		on(func(a at, r *watcherv1beta1.SourceReference) {
			oneOf(a, "kind", r.Kind, "Bucket", "GitRepository", "OCIRepository", "HelmChart", "ExternalArtifact")
		}),
		on(func(a at, c *watcherv1beta1.CopyOperation) {
			a.refuse(!strings.HasPrefix(c.From, "@"), "from", "must start with @ and the alias of a source")
			a.refuse(!strings.HasPrefix(c.To, "@artifact/"), "to", "must start with @artifact/")
		}),
	}
}

func withScheme(schemes ...string) func(string) []string {
	return func(url string) []string {
		if scheme, _, hasScheme := strings.Cut(url, "://"); !hasScheme || !slices.Contains(schemes, scheme) {
			return []string{"it must start with " + strings.Join(schemes, ":// or ") + "://"}
		}
		return nil
	}
}
