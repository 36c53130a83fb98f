package discover

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"

	"gitops-build/internal/disk"
)

// StatedVersion is a version of Kubernetes, and the file that states it.
type StatedVersion struct{ Version, File string }

const versionNumber = `["']?v?(1\.\d\d(?:\.\d+)?)\b`

// versionStatements finds the version in the files of Talos, k3s, RKE2, kind, eksctl, Cluster API and Terraform.
// An expression is tried only on a file that holds its hint.
var versionStatements = []struct {
	hint      string
	statement *regexp.Regexp
}{
	{"ersion", regexp.MustCompile(
		`(?m)^\s*(?:kubernetesVersion|kubernetes_version|cluster_version)\s*[:=]\s*` + versionNumber)},
	{"kubernetes_version", regexp.MustCompile(`variable "kubernetes_version" \{[^}]*?default\s*=\s*` + versionNumber)},
	{"siderolabs/kubelet", regexp.MustCompile(`siderolabs/kubelet:` + versionNumber)},
	{"kindest/node", regexp.MustCompile(`kindest/node:` + versionNumber)},
	{"+k3s", regexp.MustCompile(versionNumber + `\+k3s`)},
	{"+rke2", regexp.MustCompile(versionNumber + `\+rke2`)},
	{"kind: KubernetesUpgrade", versionField},
	{"kind: KubeadmControlPlane", versionField},
	{"eksctl.io/", versionField},
}

var versionField = regexp.MustCompile(`(?m)^\s+version:\s*` + versionNumber)

// kubeVersion returns the version that most of the files state, or a zero one. Of several, the first is taken.
func (s *search) kubeVersion() StatedVersion {
	var stated []StatedVersion
	count := map[string]int{}
	for _, path := range s.files {
		name := disk.Rel(s.top, path)
		isSettings := slices.Contains([]string{".yaml", ".yml", ".j2", ".tf", ".tfvars"}, filepath.Ext(path))
		if !isSettings || testFolder.MatchString(name) {
			continue
		}
		if version := versionIn(path); version != "" {
			stated = append(stated, StatedVersion{version, name})
			count[version]++
		}
	}
	if len(stated) == 0 {
		return StatedVersion{}
	}
	return slices.MaxFunc(stated, func(a, b StatedVersion) int { return count[a.Version] - count[b.Version] })
}

func versionIn(path string) string {
	data, _ := disk.ReadFile(path) // What cannot be read states none.
	for _, form := range versionStatements {
		if !bytes.Contains(data, []byte(form.hint)) {
			continue
		}
		if match := form.statement.FindSubmatch(data); match != nil {
			return string(match[1])
		}
	}
	return ""
}
