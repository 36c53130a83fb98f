// Package fluxobjects makes the OCIRepository and Kustomization that consume an artifact.
package fluxobjects

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/opencontainers/go-digest"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Consumer describes how a cluster takes one artifact.
type Consumer struct {
	config.Flux
	// Name names both objects.
	Name string
	// KustomizationName, if not empty, names the Kustomization in its place.
	KustomizationName string
	// URL is the repository. Tag is followed unless Flux has a Semver or Digest.
	URL, Tag string
	// Subdir is the artifact's directory of manifests.
	Subdir                   string
	Insecure, Signed, Sealed bool
	// Provider is the cloud whose identity the cluster pulls with, or "".
	Provider string
	// Staged asks for a Kustomization for each stage.
	Staged bool
}

const defaultDecryptionSecret = "sops-age"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// NameFor turns a target's name into one that Kubernetes takes.
func NameFor(target string) string {
	name := notInName.ReplaceAllString(strings.ToLower(target), "-")
	return strings.Trim(name[:min(len(name), validation.LabelValueMaxLength)], "-")
}

// Objects returns the OCIRepository, and then each Kustomization.
func (c Consumer) Objects() (manifest.Set, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	var set manifest.Set
	for _, object := range c.typedObjects() {
		data, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		fields, err := manifest.DecodeMap(data)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		set = append(set, manifest.Draft{Fields: fields}.Object())
	}
	return set, nil
}

func (c Consumer) typedObjects() []any {
	if !c.Staged {
		return []any{c.repository(), c.kustomization()}
	}
	objects := []any{c.repository()}
	for _, stage := range manifest.Stages {
		part := c
		part.KustomizationName, part.Subdir, part.Wait = c.nameOf(stage), path.Join(c.Subdir, stage), true
		objects, c.DependsOn = append(objects, part.kustomization()), []string{part.KustomizationName}
	}
	return objects
}

// nameOf gives the main stage the name that a Kustomization without stages has, so that it can be taken over.
func (c Consumer) nameOf(stage string) string {
	if !c.Staged || stage == manifest.MainStage {
		return c.Name
	}
	return c.Name + "-" + stage
}

func (c Consumer) check() error {
	// Flux puts the name in a label of each object that it applies.
	for _, name := range []string{c.Name, c.nameOf(manifest.PostStage), c.FluxNamespace, cmp.Or(c.TargetNamespace, "unset")} {
		if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.LabelValueMaxLength {
			return fault.Errorf("%q cannot name a Flux object or a namespace", name).WithFix("use at most 63 lower-case letters, digits and dashes; --name sets the name")
		}
	}
	_, rangeErr := semver.NewConstraint(cmp.Or(c.Semver, "*"))
	switch {
	case rangeErr != nil:
		return fault.Errorf("%q is not a semver range", c.Semver).WithFix("write it as 1.x or >=1.2.0")
	case c.Digest != "" && digest.Digest(c.Digest).Validate() != nil:
		return fault.Errorf("%q is not a digest", c.Digest).WithFix("give the sha256:… that push printed")
	case c.Digest != "" && c.Semver != "":
		return fault.Errorf("there is both a digest and a semver range").WithFix("keep one of them")
	case c.Interval <= 0 || c.Timeout < 0:
		return fault.Errorf("the interval and the timeout must be more than 0").WithFix("give a duration, such as 10m")
	}
	return nil
}

func (c Consumer) metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: c.FluxNamespace}
}

func secretRef(name string) *meta.LocalObjectReference {
	if name == "" {
		return nil
	}
	return &meta.LocalObjectReference{Name: name}
}

func (c Consumer) repository() sourcev1.OCIRepository {
	spec := sourcev1.OCIRepositorySpec{
		URL: c.URL, Reference: &sourcev1.OCIRepositoryRef{Digest: c.Digest, SemVer: c.Semver},
		SecretRef: secretRef(c.PullSecret), Interval: metav1.Duration{Duration: c.Interval}, Insecure: c.Insecure,
		Provider: c.Provider,
	}
	if c.Digest == "" && c.Semver == "" {
		spec.Reference.Tag = c.Tag
	}
	if c.Signed || c.VerifySecret != "" {
		spec.Verify = &sourcev1.OCIRepositoryVerification{Provider: "cosign", SecretRef: secretRef(cmp.Or(c.VerifySecret, "cosign-pub"))}
	}
	return sourcev1.OCIRepository{
		TypeMeta:   metav1.TypeMeta{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.OCIRepositoryKind},
		ObjectMeta: c.metadata(c.Name), Spec: spec,
	}
}

func (c Consumer) kustomization() kustomizev1.Kustomization {
	spec := kustomizev1.KustomizationSpec{
		SourceRef: kustomizev1.CrossNamespaceSourceReference{Kind: sourcev1.OCIRepositoryKind, Name: c.Name},
		Path:      "./" + c.Subdir, Interval: metav1.Duration{Duration: c.Interval}, Prune: c.Prune, Wait: c.Wait,
		TargetNamespace: c.TargetNamespace, ServiceAccountName: c.ServiceAccount,
	}
	if c.Timeout > 0 {
		spec.Timeout = &metav1.Duration{Duration: c.Timeout}
	}
	if c.Sealed || c.DecryptionSecret != "" {
		spec.Decryption = &kustomizev1.Decryption{Provider: "sops", SecretRef: secretRef(cmp.Or(c.DecryptionSecret, defaultDecryptionSecret))}
	}
	if c.KubeconfigSecret != "" {
		spec.KubeConfig = &meta.KubeConfigReference{SecretRef: &meta.SecretKeyReference{Name: c.KubeconfigSecret}}
	}
	for _, name := range c.DependsOn {
		dependency := kustomizev1.DependencyReference{Name: name}
		if namespace, name, ok := strings.Cut(name, "/"); ok {
			dependency.Namespace, dependency.Name = namespace, name
		}
		spec.DependsOn = append(spec.DependsOn, dependency)
	}
	return kustomizev1.Kustomization{
		TypeMeta:   metav1.TypeMeta{APIVersion: kustomizev1.GroupVersion.String(), Kind: kustomizev1.KustomizationKind},
		ObjectMeta: c.metadata(cmp.Or(c.KustomizationName, c.Name)), Spec: spec,
	}
}
