package generated

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"gitops-build/internal/fault"
	"gitops-build/internal/secret"
)

const formatVersion = 1

// EncryptedKeys matches the keys that SOPS encrypts. The others tell a reviewer, and a run without keys, where each value lands.
const EncryptedKeys = "^(value|certificate|arguments|label|digest)$"

// encryptedInEveryFile is the part of EncryptedKeys that a file without digests has too.
const encryptedInEveryFile = "value|certificate|arguments|label"

type file struct {
	Version int     `yaml:"version"`
	Values  []Value `yaml:"values"`
}

// Open returns the values in an encrypted file.
func Open(vault *secret.Vault, name string, data []byte) ([]Value, error) {
	const fix = "restore it from Git; after a merge conflict, take one side whole and run gitops-build generate"
	if !secret.IsEncrypted(data) {
		return nil, fault.Errorf("%s is not a SOPS file, so it cannot hold generated values", name).At(name, 0).WithFix(fix)
	}
	plain, err := vault.Open(name, data, secret.Untracked)
	if err != nil {
		return nil, err
	}
	var f file
	err = yaml.Unmarshal(plain, &f) // Its error may quote a value.
	switch {
	case f.Version > formatVersion:
		return nil, fault.Errorf("%s has version %d, and this release reads up to %d", name, f.Version, formatVersion).At(name, 0).WithFix("upgrade gitops-build")
	case err != nil || f.Version != formatVersion || slices.ContainsFunc(f.Values, func(v Value) bool { return v.Function == "" || len(v.Fields) == 0 }):
		return nil, fault.Errorf("%s is not a file of generated values", name).At(name, 0).WithFix("name another file with --generated, or %s", fix)
	}
	return f.Values, nil
}

// Encode returns the plaintext of the file. The order of the calls does not show in it.
func Encode(values []Value) ([]byte, error) {
	values = slices.Clone(values)
	slices.SortStableFunc(values, func(a, b Value) int {
		x, y := a.Home(), b.Home()
		return cmp.Or(cmp.Compare(a.Release, b.Release), cmp.Compare(x.Object, y.Object), cmp.Compare(x.Namespace, y.Namespace),
			cmp.Compare(x.Path, y.Path), cmp.Compare(a.Function, b.Function), cmp.Compare(x.Position, y.Position))
	})
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	err := errors.Join(encoder.Encode(file{Version: formatVersion, Values: values}), encoder.Close())
	return text.Bytes(), err
}

// Changes describes what an update adds, renews and drops, one line each.
func Changes(before, after []Value) []string {
	onlyIn := func(values, others []Value) []Value {
		return slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
			return slices.ContainsFunc(others, func(other Value) bool { return other.Answer == v.Answer })
		})
	}
	var lines []string
	lost := onlyIn(before, after)
	for _, v := range onlyIn(after, before) {
		if i := slices.IndexFunc(lost, v.SharesHome); i >= 0 {
			lines, lost = append(lines, "renewed "+v.String()), slices.Delete(lost, i, i+1)
		} else {
			lines = append(lines, "added "+v.String())
		}
	}
	for _, v := range after {
		isSource := func(old Value) bool { return old.Answer == v.Answer && old.isCredential() }
		stays := func(old Value) bool { return isSource(old) && old.Home().place() == v.Home().place() }
		if i := slices.IndexFunc(before, isSource); i >= 0 && !slices.ContainsFunc(before, stays) {
			lines = append(lines, "moved "+before[i].String()+" to "+v.Home().String())
		}
	}
	for _, v := range lost {
		lines = append(lines, "dropped "+v.String())
	}
	// A token that is built from many calls gets one line.
	return slices.Compact(lines)
}

// OnlyAddsDigests reports whether an update would change nothing else, and so is no reason to rewrite a file.
func OnlyAddsDigests(before, after []Value) bool {
	withoutDigests := func(values []Value) string {
		values = slices.Clone(values)
		for i := range values {
			values[i].Digest = ""
		}
		text, _ := Encode(values) // The caller encodes them again, and reports the error.
		return string(text)
	}
	return withoutDigests(before) == withoutDigests(after)
}

// Resembles reports whether an encrypted file has a value for the same key as one of values. It needs no key of SOPS.
func Resembles(data []byte, values []Value) bool {
	var f struct {
		Values []Value `yaml:"values"`
	}
	_ = yaml.Unmarshal(data, &f) // The fields are in the clear, and what cannot be read matches nothing.
	return slices.ContainsFunc(f.Values, func(v Value) bool {
		hasSameKey := func(other Value) bool { return v.Home().place().path == other.Home().place().path }
		return len(v.Fields) > 0 && slices.ContainsFunc(values, hasSameKey)
	})
}

// IsFile reports whether data is a file of generated values. It needs no key.
func IsFile(data []byte) bool {
	return secret.IsEncrypted(data) && bytes.Contains(data, []byte(encryptedInEveryFile))
}
