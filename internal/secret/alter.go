package secret

import (
	"encoding/base64"
	"regexp"
	"strings"

	"gitops-build/internal/manifest"
)

// A template may cut, fold or encode a secret, so that no search finds it. A
// render with each secret altered shows where it went all the same.

// Altered returns a Vault that gives the true values, except that those which
// public does not show have other letters and digits.
func (k *Keys) Altered(public [][]byte) *Vault {
	v := k.Vault(Decrypt)
	v.alter = func(text string) string { return alter(text, public) }
	return v
}

func alter(text string, public [][]byte) string {
	values, err := manifest.Document{Text: []byte(text)}.Decode()
	if len(values) == 0 || err != nil {
		values = []any{nil}
	}
	if _, isDocument := values[0].(manifest.Map); !isDocument {
		if isShown(public, text) {
			return text
		}
		return strings.Map(nextCharacter, text)
	}
	// A document, such as a HelmRelease's values, keeps its keys.
	manifest.Walk(values, func(_ manifest.Path, scalar any) {
		if inner, _ := scalar.(string); len(inner) >= minLength && !isShown(public, inner) {
			text = strings.ReplaceAll(text, inner, strings.Map(nextCharacter, inner))
		}
	})
	return text
}

// alterData is alter for a value that may be a Secret's base64.
func (v *Vault) alterData(text, path string) string {
	if decoded, ok := decodeBase64(text); ok && strings.HasPrefix(path, "data:") {
		return base64.StdEncoding.EncodeToString([]byte(v.alter(string(decoded))))
	}
	return v.alter(text)
}

// nextCharacter keeps a character's class, so that a value still fits its patterns.
func nextCharacter(c rune) rune {
	for _, class := range []string{"0123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ"} {
		if i := strings.IndexRune(class, c); i >= 0 {
			return rune(class[(i+1)%len(class)])
		}
	}
	return c
}

// hash finds what charts and kustomize put in names and annotations to roll a workload.
var hash = regexp.MustCompile(`-[bcdfghkmt2456789]{10}\b|[0-9a-f]{5,}`)

// WithDerived returns a Mask that also knows the strings of an object that are
// otherwise in its altered twin, hashes aside. isRandom tells those that differ in any case.
func (m Mask) WithDerived(object, twin manifest.Map, isRandom func(string) bool) Mask {
	id := manifest.IDOf(object)
	others := map[string]string{}
	manifest.Walk(twin, func(path manifest.Path, scalar any) {
		if text, ok := scalar.(string); ok {
			others[position(path)] = text
		}
	})
	manifest.Walk(object, func(path manifest.Path, scalar any) {
		text, _ := scalar.(string)
		other, ok := others[position(path)]
		isData := (id.IsCore("Secret") || id.IsCore("ConfigMap")) && path[0].Key != "metadata"
		if ok && text != "" && text != other && !isRandom(text) && (isData || hash.ReplaceAllString(text, "") != hash.ReplaceAllString(other, "")) {
			m.derived = append(m.derived, text)
		}
	})
	return m
}

// position names a field by its items' indexes, since their names may be what differs.
func position(path manifest.Path) string {
	steps := make(manifest.Path, len(path))
	for i, step := range path {
		if steps[i] = step; step.IsItem {
			steps[i] = manifest.Index(step.Index)
		}
	}
	return steps.String()
}
