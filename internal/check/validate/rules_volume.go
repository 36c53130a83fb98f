package validate

import (
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

const maxFileMode = 0o777

func volumeRules() []rule {
	return []rule{
		on(func(a at, v *corev1.Volume) {
			a.named("name", v.Name, dnsLabel)
			a.refuse(countSet(v.VolumeSource) > 1, "", "may have only one source")
		}),
		on(func(a at, m *corev1.VolumeMount) {
			a.require(m.Name != "", "name")
			a.require(m.MountPath != "", "mountPath")
			a.form("subPath", m.SubPath, relativePath)
			a.form("subPathExpr", m.SubPathExpr, relativePath)
			recursion := ptr.Deref(m.RecursiveReadOnly, "")
			oneOf(a, "recursiveReadOnly", recursion, "Disabled", "IfPossible", "Enabled")
			a.conflict(recursion != "" && recursion != "Disabled" && !m.ReadOnly, "recursiveReadOnly", "needs readOnly")
			a.refuse(m.SubPath != "" && m.SubPathExpr != "", "subPathExpr", "cannot be used with subPath")
			oneOf(a, "mountPropagation", ptr.Deref(m.MountPropagation, ""), "None", "HostToContainer", "Bidirectional")
		}),
		on(func(a at, s *corev1.ConfigMapVolumeSource) {
			between(a, "defaultMode", s.DefaultMode, 0, maxFileMode)
			checkProjected(a, "name", reference{kind: "ConfigMap", name: s.Name, optional: s.Optional}, s.Items)
		}),
		on(func(a at, s *corev1.SecretVolumeSource) {
			between(a, "defaultMode", s.DefaultMode, 0, maxFileMode)
			checkProjected(a, "secretName", reference{kind: "Secret", name: s.SecretName, optional: s.Optional}, s.Items)
		}),
		on(func(a at, s *corev1.ConfigMapProjection) {
			checkProjected(a, "name", reference{kind: "ConfigMap", name: s.Name, optional: s.Optional}, s.Items)
		}),
		on(func(a at, s *corev1.SecretProjection) {
			checkProjected(a, "name", reference{kind: "Secret", name: s.Name, optional: s.Optional}, s.Items)
		}),
		on(func(a at, p *corev1.VolumeProjection) { a.refuse(countSet(*p) > 1, "", "may have only one source") }),
		on(func(a at, k *corev1.KeyToPath) {
			a.require(k.Key != "", "key")
			a.named("path", k.Path, projectedPath)
			between(a, "mode", k.Mode, 0, maxFileMode)
		}),
		on(checkProjectedVolume),
		on(func(a at, e *corev1.EmptyDirVolumeSource) {
			a.refuse(e.SizeLimit != nil && e.SizeLimit.Sign() < 0, "sizeLimit", "must not be negative")
		}),
		on(func(a at, t *corev1.ServiceAccountTokenProjection) {
			a.named("path", t.Path, projectedPath)
			atLeast(a, "expirationSeconds", t.ExpirationSeconds, 600)
		}),
		on(func(a at, h *corev1.HostPathVolumeSource) {
			a.require(h.Path != "", "path")
			a.refuse(slices.Contains(strings.Split(h.Path, "/"), ".."), "path", `must not hold ".."`)
			oneOf(a, "type", ptr.Deref(h.Type, ""), "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice")
		}),
		on(func(a at, n *corev1.NFSVolumeSource) {
			a.require(n.Server != "", "server")
			a.refuse(!path.IsAbs(n.Path), "path", "must be an absolute path")
		}),
		on(func(a at, c *corev1.CSIVolumeSource) { a.require(c.Driver != "", "driver") }),
		on(func(a at, e *corev1.EphemeralVolumeSource) {
			a.require(e.VolumeClaimTemplate != nil, "volumeClaimTemplate")
		}),
		on(func(a at, t *corev1.PersistentVolumeClaimTemplate) { checkClaim(a.in("spec"), &t.Spec) }),
		on(func(a at, c *corev1.PersistentVolumeClaimVolumeSource) {
			a.require(c.ClaimName != "", "claimName")
			a.refer("claimName", reference{kind: "PersistentVolumeClaim", name: c.ClaimName})
		}),
		on(func(a at, c *corev1.PersistentVolumeClaim) { checkClaim(a.in("spec"), &c.Spec) }),
		on(func(a at, v *corev1.PersistentVolume) {
			a = a.in("spec")
			checkAccessModes(a, v.Spec.AccessModes)
			a.require(!v.Spec.Capacity.Storage().IsZero(), "capacity")
			a.refuse(countSet(v.Spec.PersistentVolumeSource) != 1, "", "needs exactly one source, such as csi or nfs")
			a.refuse(v.Spec.Local != nil && v.Spec.NodeAffinity == nil, "nodeAffinity", "is required for a local volume")
			oneOf(a, "persistentVolumeReclaimPolicy", v.Spec.PersistentVolumeReclaimPolicy, "Retain", "Delete", "Recycle")
		}),
		on(func(a at, c *storagev1.StorageClass) {
			a.require(c.Provisioner != "", "provisioner")
			oneOf(a, "reclaimPolicy", ptr.Deref(c.ReclaimPolicy, ""), "Retain", "Delete")
			oneOf(a, "volumeBindingMode", ptr.Deref(c.VolumeBindingMode, ""), "Immediate", "WaitForFirstConsumer")
		}),
	}
}

// countSet counts the fields of a union that are set.
func countSet(union any) (count int) {
	for _, value := range reflect.ValueOf(union).Fields() {
		if !value.IsZero() {
			count++
		}
	}
	return count
}

func relativePath(text string) []string {
	if path.IsAbs(text) || slices.Contains(strings.Split(text, "/"), "..") {
		return []string{`it must be a relative path without ".."`}
	}
	return nil
}

// projectedPath is the form of a file's name in a volume. The kubelet keeps the names that start with two dots.
func projectedPath(text string) []string {
	if strings.HasPrefix(text, "..") {
		return []string{`it must not start with ".."`}
	}
	return relativePath(text)
}

func checkProjectedVolume(a at, v *corev1.ProjectedVolumeSource) {
	between(a, "defaultMode", v.DefaultMode, 0, maxFileMode)
	var paths []string
	for i, source := range v.Sources {
		items := slices.Concat(
			ptr.Deref(source.ConfigMap, corev1.ConfigMapProjection{}).Items,
			ptr.Deref(source.Secret, corev1.SecretProjection{}).Items)
		for _, item := range items {
			a.in("sources").item(i).refuse(slices.Contains(paths, item.Path), "", "has the path %s again", item.Path)
			paths = append(paths, item.Path)
		}
	}
}

func checkProjected(a at, name string, source reference, items []corev1.KeyToPath) {
	a.require(source.name != "", name)
	a.refer(name, source)
	for i, item := range items {
		source.key = item.Key
		a.in("items").item(i).refer("key", source)
	}
}

func checkClaim(a at, s *corev1.PersistentVolumeClaimSpec) {
	checkAccessModes(a, s.AccessModes)
	storage, isRequested := s.Resources.Requests["storage"]
	a.in("resources.requests").key("storage").require(isRequested, "")
	a.in("resources.requests").key("storage").refuse(isRequested && storage.Sign() <= 0, "", "must be more than 0")
	class := ptr.Deref(s.StorageClassName, "")
	a.form("storageClassName", class, subdomain)
	// A claim that names its volume needs no class.
	a.refer("storageClassName", reference{kind: "StorageClass", name: class, optional: new(s.VolumeName != "")})
	oneOf(a, "volumeMode", ptr.Deref(s.VolumeMode, ""), "Filesystem", "Block")
}

func checkAccessModes(a at, modes []corev1.PersistentVolumeAccessMode) {
	a.require(len(modes) > 0, "accessModes")
	a.refuse(len(modes) > 1 && slices.Contains(modes, "ReadWriteOncePod"), "accessModes", "cannot have another mode beside ReadWriteOncePod")
	for i, mode := range modes {
		requiredOneOf(a.in("accessModes").item(i), "", mode, "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
	}
}
