package kustomization

import (
	"bytes"
	"maps"
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// misreadByFlux reports what we can read in a kustomization and its files, and kustomize-controller cannot.
func (k *Kustomization) misreadByFlux(isTop bool) finding.List {
	var findings finding.List
	for _, entry := range k.Resources {
		if entry.File != nil && isUTF16(entry.File.data) && hasSeveralObjects(entry.File) {
			findings.Add(Position{File: entry.File.Name}.Findingf(finding.FluxUnbuildable,
				"it is saved as UTF-16, so Flux reads only its first document, and prunes the other objects").
				WithFix("save it as UTF-8"))
		}
	}
	for _, step := range k.Steps() {
		switch action := step.Action.(type) {
		case Data:
			findings = append(findings, undecryptedByFlux(step, action)...)
		case Labels:
			// Flux rewrites the kustomization at the top with its own type, which drops the field.
			if action.StatesVolumeClaims && !isTop {
				findings.Add(step.At.Findingf(finding.FluxUnbuildable,
					"Flux has kustomize 5.8.1, which fails on includeVolumeClaimTemplates").
					WithFix("remove it; there, includeTemplates labels the volumeClaimTemplates too"))
			}
		}
	}
	return findings
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF})
}

func hasSeveralObjects(file *File) bool {
	documents := manifest.Split(file.Name, file.data)
	// A file that does not parse fails the build.
	later, _ := manifest.ParseTrees(documents[min(1, len(documents)):])
	return len(later) > 0
}

// undecryptedByFlux reports the encrypted files of a generator that Flux passes over, or cannot open.
func undecryptedByFlux(step Step, data Data) finding.List {
	var findings finding.List
	for _, reference := range slices.Sorted(maps.Keys(data.Files)) {
		file := data.Files[reference]
		isEnv := slices.Contains(data.Args.EnvSources, reference)
		isDecrypted := data.Kind == "Secret" && step.IsField
		switch {
		case !secret.IsEncrypted(file.Data):
		case isEnv && !isDecrypted:
			findings.Add(step.At.Findingf(finding.FluxUnbuildable,
				"Flux decrypts only the envs of a secretGenerator, and so applies the ciphertext of %s", file.Name).
				WithFix("list the file in a secretGenerator"))
		case isDecrypted && secret.IsDamagedDotenv(file.Data):
			findings.Add(Position{File: file.Name}.Findingf(finding.FluxUnbuildable,
				"it has Windows line ends or a byte order mark, so SOPS, and with it Flux, cannot decrypt it").
				WithFix("save it as UTF-8 with LF line ends, and give it eol=lf in .gitattributes"))
		}
	}
	return findings
}
