package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/cmd/sops/formats"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// Sealer encrypts objects in the form that Flux decrypts.
type Sealer struct {
	Keys *Keys
	// With no Recipients, nothing is sealed.
	Recipients Recipients
	// Paths gives the paths that choose an object's creation rule, if the Recipients name a SOPS config.
	Paths func(manifest.ID) []string
	// Exposures picks the ConfigMaps to seal.
	Exposures []Exposure
}

// Seal returns the set with its secret data encrypted. An object keeps the
// ciphertext that it has in previous if that holds the same for the same
// recipients, because fresh ciphertext would look like a change.
func (s Sealer) Seal(set, previous manifest.Set) (manifest.Set, finding.List, error) {
	sealed := slices.Clone(set)
	earlier := map[manifest.ID]manifest.Set{}
	for _, old := range previous {
		earlier[old.ID] = append(earlier[old.ID], old)
	}
	var findings finding.List
	for i, object := range set {
		fields, err := s.plaintext(object)
		if err != nil {
			return nil, nil, err
		}
		if fields == nil {
			continue
		}
		metadata, err := s.metadata(object.ID)
		if err != nil {
			return nil, nil, err
		}
		if old := counterpart(object, earlier[object.ID]); IsSealed(old) {
			opened, to, err := s.Keys.openObject(old)
			if opened == nil {
				findings.Add(resealed(object, err))
			} else if err == nil && slices.Equal(to, recipients(metadata)) && bytes.Equal(manifest.Print(opened), manifest.Print(fields)) {
				sealed[i].YAML = old.YAML
				continue
			}
		}
		if fields, err = encryptObject(fields, metadata); err != nil {
			return nil, nil, fmt.Errorf("cannot seal %s: %w", object.ID, err)
		}
		sealed[i] = object.With(fields)
	}
	return sealed, findings, nil
}

// counterpart returns an object's earlier copy, if it has any. Kustomizations for several clusters may each have one.
func counterpart(object manifest.Object, copies manifest.Set) (old manifest.Object) {
	for _, old = range copies {
		if old.Owner == object.Owner {
			break
		}
	}
	return old
}

func resealed(object manifest.Object, cause error) finding.Finding {
	return finding.New(finding.Resealed,
		"%s counts as changed, because its earlier copy cannot be opened: %v", object.ID, cause).
		About(object.ID).WithFix("seal to CI's key too, with one more --seal or in the creation rule, and let CI decrypt with it")
}

// Plan returns the objects that Seal would encrypt, and the first reason why it would fail. It uses no key.
func (s Sealer) Plan(set manifest.Set) (map[manifest.ID]bool, error) {
	sealed := map[manifest.ID]bool{}
	var failure error
	for _, object := range set {
		fields, err := s.plaintext(object)
		if fields != nil {
			sealed[object.ID] = true
			_, err = s.metadata(object.ID)
		}
		failure = cmp.Or(failure, err)
	}
	return sealed, failure
}

func (s Sealer) metadata(id manifest.ID) (sops.Metadata, error) {
	if s.Recipients.Config() == "" {
		return s.Recipients.metadata(nil)
	}
	return s.Recipients.metadata(s.Paths(id))
}

// plaintext returns the fields to encrypt, or nil if the object stays as it is.
func (s Sealer) plaintext(object manifest.Object) (manifest.Map, error) {
	isSecret := object.ID.IsCore("Secret")
	isExposed := func(e Exposure) bool { return e.ID == object.ID && e.IsSealable() }
	if len(s.Recipients) == 0 || !isSecret && (!object.ID.IsCore("ConfigMap") || !slices.ContainsFunc(s.Exposures, isExposed)) {
		return nil, nil
	}
	fields := object.Fields()
	switch {
	case HasMetadata(fields):
		return nil, nil
	case !isSecret:
		return fields, nil
	}
	// Flux replaces a cluster's variables after it decrypts, and would not see one in base64.
	if object.Owner != "" && strings.Contains(fmt.Sprint(fields["stringData"]), "$") && !NeedsKey(fields) {
		return fields, nil
	}
	if err := foldStringData(fields); err != nil {
		return nil, fault.Errorf("cannot seal %s: %w", object.ID, err).At(object.Origin, object.Line).WithFix("put the value in quotes")
	}
	files := encryptedFiles(fields)
	switch len(files) {
	case len(manifest.GetMap(fields, "data")) + len(manifest.GetMap(fields, "stringData")):
		return nil, nil
	case 0:
		return fields, nil
	}
	// Flux decrypts a Secret or the files in it, never both.
	return nil, fault.Errorf("cannot seal %s: it holds plain data beside the encrypted file %s, which Flux would then not decrypt",
		object.ID, strings.Join(files, ", ")).At(object.Origin, object.Line).WithFix("move the encrypted files to a Secret of their own")
}

// foldStringData moves stringData into data. Flux without a key refuses encrypted data, but would apply encrypted
// stringData as it is. A value with a ${VAR} stays, since Flux would not find that in base64.
func foldStringData(fields manifest.Map) error {
	stringData := manifest.GetMap(fields, "stringData")
	for key, value := range stringData {
		text, ok := value.(string)
		if !ok && value != nil {
			return fmt.Errorf("stringData.%s is not a string", key)
		}
		if strings.Contains(text, "${") && !IsEncrypted([]byte(text)) {
			continue
		}
		manifest.Put(fields, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		delete(stringData, key)
	}
	if len(stringData) == 0 {
		delete(fields, "stringData")
	}
	return nil
}

func encryptObject(fields manifest.Map, metadata sops.Metadata) (manifest.Map, error) {
	// The MAC covers values in their order, which must be the printed one.
	branches, err := storeFor(formats.Yaml).LoadPlainFile(manifest.Print(fields))
	if err != nil {
		return nil, err
	}
	keys := "^(data|stringData)$"
	if fields["binaryData"] != nil {
		keys = "^(data|binaryData)$"
	}
	tree, dataKey, err := newTree(metadata, keys)
	if err != nil {
		return nil, err
	}
	tree.Branches = branches
	data, err := encryptTree(tree, dataKey, aes.NewCipher())
	if err != nil {
		return nil, err
	}
	return onlyObject(data)
}

// openObject returns the plaintext of a sealed object, and its recipients. As
// in Flux, a bad MAC alone does not stop it: fields and an error both return.
func (k *Keys) openObject(object manifest.Object) (manifest.Map, []string, error) {
	tree, err := load(formats.Yaml, object.YAML)
	if err != nil {
		return nil, nil, err
	}
	macErr := k.decrypt(&tree, aes.NewCipher())
	if macErr != nil && !errors.Is(macErr, errBadMAC) {
		return nil, recipients(tree.Metadata), macErr
	}
	data, err := emit(formats.Yaml, tree)
	if err != nil {
		return nil, nil, err
	}
	fields, err := onlyObject(data)
	return fields, recipients(tree.Metadata), errors.Join(err, macErr)
}

func onlyObject(data []byte) (manifest.Map, error) {
	drafts, err := manifest.Parse("", data)
	if err != nil {
		return nil, err
	}
	if len(drafts) != 1 {
		return nil, errors.New("it is not one object")
	}
	return drafts[0].Fields, nil
}
