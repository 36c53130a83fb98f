// Package ksops decrypts what a kustomization's generators read, in memory: the
// files of the ksops generator, and env files.
package ksops

import (
	"bytes"
	"encoding/base64"

	"github.com/joho/godotenv"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Decrypter serves one tree of kustomizations.
type Decrypter struct {
	*secret.Vault
	// valuesFiles holds the paths of the values files of the tree's charts.
	valuesFiles map[string]bool
}

// New returns a Decrypter for a tree.
func New(vault *secret.Vault, tree *kustomization.Kustomization) Decrypter {
	d := Decrypter{Vault: vault, valuesFiles: map[string]bool{}}
	for _, chart := range tree.Charts(false) {
		for _, reference := range chart.ValuesFiles() {
			d.valuesFiles[workspace.Join(chart.In.Dir, reference)] = true
		}
	}
	return d
}

// Env returns the KEY=value lines of an env file, which may be encrypted.
func (d Decrypter) Env(file workspace.Content) ([]byte, error) {
	lines, err := d.Open(file.Name, manifest.UTF8(file.Data), secret.AsEnv)
	if err == nil && bytes.Contains(lines, []byte("="+secret.CiphertextPrefix)) {
		return nil, fault.Errorf("%s holds SOPS ciphertext, but no SOPS metadata to decrypt it with", file.Name).
			At(file.Name, 0).WithFix("restore the file's sops_ lines, or encrypt it again")
	}
	return lines, err
}

// File returns the plaintext of a file, which may be encrypted.
func (d Decrypter) File(file workspace.Content) ([]byte, error) {
	return d.Open(file.Name, file.Data, secret.AsIs)
}

// Patch returns the plaintext of an encrypted patch file.
func (d Decrypter) Patch(file workspace.Content) ([]byte, error) {
	return d.Open(file.Name, file.Data, secret.AsPatch)
}

// Ksops does the work of a ksops generator.
func (d Decrypter) Ksops(config kustomization.Ksops) ([]manifest.Draft, finding.List, error) {
	var drafts []manifest.Draft
	var findings finding.List
	for _, file := range config.Files {
		if d.valuesFiles[file.Path] {
			findings.Add(finding.New(finding.KsopsEntryUnneeded,
				"%s lists the values file %s, which is decrypted without it", config.At.File, file.Reference).At(config.At.File, config.At.Line).WithFix("remove the entry"))
			continue
		}
		objects, err := d.objects(config, file)
		if err != nil {
			return nil, nil, err
		}
		drafts = append(drafts, objects...)
	}
	for _, from := range config.SecretFrom {
		fields, err := d.secretFrom(config, from)
		if err != nil {
			return nil, nil, err
		}
		drafts = append(drafts, manifest.Draft{Fields: fields, Origin: config.At.File, Line: config.At.Line})
	}
	return drafts, findings, nil
}

func (d Decrypter) objects(config kustomization.Ksops, file kustomization.KsopsFile) ([]manifest.Draft, error) {
	data, err := d.decrypt(config, file, secret.AsObjects)
	if err != nil {
		return nil, err
	}
	drafts, err := manifest.Parse(file.Name, data)
	if err != nil {
		return nil, err
	}
	// The plaintext has other lines than the file, but the same documents.
	encrypted, _ := manifest.Parse(file.Name, file.Data) // A file whose kinds are encrypted gives no lines.
	for i := range drafts {
		if drafts[i].Line = 0; len(encrypted) == len(drafts) {
			drafts[i].Line = encrypted[i].Line
		}
	}
	return drafts, nil
}

func (d Decrypter) secretFrom(config kustomization.Ksops, from kustomization.KsopsSecret) (manifest.Map, error) {
	metadata, err := manifest.Document{}.Normalize(manifest.Clone(from.Metadata))
	fields := manifest.Map{"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
	if err != nil || manifest.IDOf(fields).Name == "" {
		return nil, config.At.Errorf("an entry of secretFrom has no metadata.name").WithFix("name the Secret")
	}
	if from.Type != "" {
		fields["type"] = from.Type
	}
	for _, file := range from.Files {
		data, err := d.decrypt(config, file, secret.AsIs)
		if err != nil {
			return nil, err
		}
		manifest.Put(fields, string(data), "stringData", file.Key)
	}
	for _, file := range from.BinaryFiles {
		data, err := d.decrypt(config, file, secret.AsIs)
		if err != nil {
			return nil, err
		}
		encoded := base64.StdEncoding.EncodeToString(data)
		d.FollowWhole(data, encoded)
		manifest.Put(fields, encoded, "data", file.Key)
	}
	for _, file := range from.Envs {
		data, err := d.decrypt(config, file, secret.AsEnv)
		if err != nil {
			return nil, err
		}
		pairs, err := godotenv.UnmarshalBytes(data)
		if err != nil {
			return nil, fault.Errorf("%s does not hold KEY=value lines", file.Name).At(file.Name, 0).WithFix("correct it with sops")
		}
		for key, value := range pairs {
			manifest.Put(fields, value, "stringData", key)
		}
	}
	return fields, nil
}

func (d Decrypter) decrypt(config kustomization.Ksops, file kustomization.KsopsFile, use secret.Use) ([]byte, error) {
	if !secret.IsEncrypted(file.Data) {
		return nil, fault.Errorf("%s: ksops lists %s, which is not encrypted", config.At.File, file.Name).At(file.Name, 0).WithFix("encrypt it with sops")
	}
	return d.Open(file.Name, file.Data, use)
}
