package kustomize

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/secret"
)

// ksopsSpec is the config of the ksops generator.
type ksopsSpec struct {
	Files      []string `json:"files"`
	SecretFrom []struct {
		Metadata    manifest.Map `json:"metadata"`
		Type        string       `json:"type"`
		Files       []string     `json:"files"`
		BinaryFiles []string     `json:"binaryFiles"`
		Envs        []string     `json:"envs"`
	} `json:"secretFrom"`
}

func isKsops(node *kyaml.RNode) bool {
	return node.GetApiVersion() == "viaduct.ai/v1" && strings.EqualFold(node.GetKind(), "ksops")
}

func parseKsops(node *kyaml.RNode) (ksopsSpec, bool) {
	var spec ksopsSpec
	data, err := node.MarshalJSON()
	return spec, err == nil && yaml.Unmarshal(data, &spec) == nil && (spec.Files != nil || spec.SecretFrom != nil)
}

// paths returns every file that the generator reads.
func (s ksopsSpec) paths() []string {
	paths := slices.Clone(s.Files)
	for _, from := range s.SecretFrom {
		for _, source := range slices.Concat(from.Files, from.BinaryFiles, from.Envs) {
			_, path := keyAndPath(source)
			paths = append(paths, path)
		}
	}
	return paths
}

// ksops does the work of the ksops generator, in memory.
func (r *run) ksops(f *frame, c pluginConfig) ([]byte, error) {
	spec, ok := parseKsops(c.RNode)
	if !ok {
		return nil, fault.Errorf("%s: the ksops generator has no list of files or secretFrom", c.name).At(c.name, 0).WithFix("add one of the two")
	}
	var drafts []manifest.Draft
	for _, entry := range spec.Files {
		if r.valuesFiles[env.Join(f.dir, entry)] {
			r.env.Report(manifest.NewFinding(manifest.KsopsEntryUnneeded, manifest.SeverityWarning,
				"%s lists the values file %s, which is decrypted without it", c.name, entry).At(c.name, 0).WithFix("remove the entry"))
			continue
		}
		data, name, err := r.decrypt(f, c, entry, secret.AsObjects)
		if err != nil {
			return nil, err
		}
		more, err := manifest.Parse(name, data)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, more...)
	}
	generated, err := r.secretsFrom(f, c, spec)
	if err != nil {
		return nil, err
	}
	drafts = append(drafts, generated...)
	for _, draft := range drafts {
		r.env.Vault.RedactInErrors(draft.Fields)
		r.sources.notePlain(draft.ID(), draft.Origin, 0)
	}
	return manifest.Finish(drafts).YAML(), nil
}

func (r *run) secretsFrom(f *frame, c pluginConfig, spec ksopsSpec) ([]manifest.Draft, error) {
	var drafts []manifest.Draft
	for _, from := range spec.SecretFrom {
		fields := manifest.Map{"apiVersion": "v1", "kind": "Secret", "metadata": from.Metadata}
		if manifest.IDOf(fields).Name == "" {
			return nil, fault.Errorf("%s: an entry of secretFrom has no metadata.name", c.name).At(c.name, 0).WithFix("name the Secret")
		}
		if from.Type != "" {
			fields["type"] = from.Type
		}
		for i, source := range slices.Concat(from.Files, from.BinaryFiles) {
			key, entry := keyAndPath(source)
			data, _, err := r.decrypt(f, c, entry, secret.AsIs)
			if err != nil {
				return nil, err
			}
			if i < len(from.Files) {
				manifest.Put(fields, string(data), "stringData", key)
			} else {
				manifest.Put(fields, base64.StdEncoding.EncodeToString(data), "data", key)
			}
		}
		for _, entry := range from.Envs {
			data, name, err := r.decrypt(f, c, entry, secret.AsEnv)
			if err != nil {
				return nil, err
			}
			pairs, err := godotenv.UnmarshalBytes(data)
			if err != nil {
				return nil, fault.Errorf("%s does not hold KEY=value lines", name).At(name, 0).WithFix("correct it with sops")
			}
			for key, value := range pairs {
				manifest.Put(fields, value, "stringData", key)
			}
		}
		drafts = append(drafts, manifest.Draft{Fields: fields, Origin: c.name})
	}
	return drafts, nil
}

func (r *run) decrypt(f *frame, c pluginConfig, entry string, use secret.Use) ([]byte, string, error) {
	data, name, err := r.env.Read(r.ctx, f.reader, f.dir, entry)
	if err != nil {
		return nil, "", fault.Errorf("%s: %w", c.name, err).At(c.name, 0)
	}
	if !secret.IsEncrypted(data) {
		return nil, "", fault.Errorf("%s: ksops lists %s, which is not encrypted", c.name, name).At(name, 0).WithFix("encrypt it with sops")
	}
	data, err = r.env.Vault.Open(name, data, use)
	return data, name, err
}
