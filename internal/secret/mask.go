package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gitops-build/internal/manifest"
)

// Hidden is what a report shows in place of a secret.
const Hidden = "***"

const (
	// minLength is the shortest value that is searched for. A shorter one is
	// found everywhere, and can be guessed at once.
	minLength = 4
	// minLineLength is the shortest line of a longer value that is searched for.
	minLineLength = 8
)

// Mask finds secrets in text. The zero value knows none.
type Mask struct {
	// decrypted and guarded hold every form of their values, longest first.
	decrypted, guarded []string
	// short holds the decrypted values that are too short to search for.
	short []string
	// derived holds the whole strings that templates made from decrypted values.
	derived []string
}

// Mask returns a Mask for the values decrypted so far. A value that one of the
// public texts shows anyway, as a whole word, is no secret.
func (v *Vault) Mask(public [][]byte) Mask {
	v.mu.Lock()
	defer v.mu.Unlock()
	var m Mask
	for value := range v.decrypted {
		switch {
		case isShown(public, value):
		case len(value) < minLength:
			m.short = append(m.short, value, base64.StdEncoding.EncodeToString([]byte(value)))
		default:
			m.decrypted = append(m.decrypted, forms(value)...)
		}
	}
	for value := range v.guarded {
		if len(value) >= minLength {
			m.guarded = append(m.guarded, forms(value)...)
		}
	}
	return Mask{}.Join(m)
}

// ForReports drops the data of Secrets that were never encrypted. A report
// hides that by field, and needs no search for it.
func (m Mask) ForReports() Mask {
	return Mask{decrypted: m.decrypted, short: m.short, derived: m.derived}
}

// Join returns a Mask that knows the secrets of both.
func (m Mask) Join(other Mask) Mask {
	return Mask{
		decrypted: longestFirst(m.decrypted, other.decrypted), guarded: longestFirst(m.guarded, other.guarded),
		short: longestFirst(m.short, other.short), derived: longestFirst(m.derived, other.derived),
	}
}

func longestFirst(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}

func isShown(public [][]byte, value string) bool {
	if value == "" {
		return true
	}
	word := []byte(value)
	for _, text := range public {
		for from := 0; ; {
			i := bytes.Index(text[from:], word)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(word)
			if (start == 0 || !isWordByte(text[start-1])) && (end == len(text) || !isWordByte(text[end])) {
				return true
			}
			from = start + 1
		}
	}
	return false
}

func isWordByte(c byte) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

// forms returns the ways in which templates and tools write a value.
func forms(value string) []string {
	set := map[string]bool{}
	quoted, _ := json.Marshal(value) // A string always marshals.
	for _, form := range []string{
		value, unquote(string(quoted)), unquote(strconv.Quote(value)), strings.ReplaceAll(value, "'", "''"),
	} {
		set[form] = true
		set[base64.StdEncoding.EncodeToString([]byte(form))] = true
		// Inside longer encoded text a value starts at one of three offsets, and
		// shares its first and last characters with its neighbours.
		for offset := range 3 {
			encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), form...))
			if core := encoded[(offset*8+5)/6 : (offset+len(form))*8/6]; len(core) >= 6 {
				set[core] = true
			}
		}
	}
	for _, form := range []string{url.QueryEscape(value), url.PathEscape(value), url.User(value).String()} {
		set[form] = true
	}
	if len(value) >= minLineLength {
		set[strings.ToUpper(value)], set[strings.ToLower(value)] = true, true
	}
	return slices.Collect(maps.Keys(set))
}

func unquote(quoted string) string { return quoted[1 : len(quoted)-1] }

// Empty reports whether the Mask knows no decrypted value.
func (m Mask) Empty() bool { return len(m.decrypted)+len(m.derived) == 0 }

// Contains reports whether a decrypted value is anywhere in value, keys included.
func (m Mask) Contains(value any) bool {
	switch value := value.(type) {
	case nil, bool:
		return false
	case []any:
		return slices.ContainsFunc(value, m.Contains)
	case manifest.Map:
		for key, child := range value {
			if m.Contains(key) || m.Contains(child) {
				return true
			}
		}
		return false
	case string:
		return m.holdsText(value, 2)
	}
	return m.holdsText(fmt.Sprint(value), 0)
}

// holdsText also looks under up to depth layers of base64.
func (m Mask) holdsText(text string, depth int) bool {
	if m.Empty() {
		return false
	}
	if slices.Contains(m.derived, text) || slices.ContainsFunc(m.decrypted, func(form string) bool { return strings.Contains(text, form) }) {
		return true
	}
	decoded, ok := decodeBase64(text)
	return ok && depth > 0 && m.holdsText(string(decoded), depth-1)
}

// Text returns text with every secret replaced by Hidden.
func (m Mask) Text(text string) string {
	for _, form := range slices.Concat(m.decrypted, m.guarded, m.derived) {
		if len(form) >= minLength {
			text = strings.ReplaceAll(text, form, Hidden)
		}
	}
	return text
}

// Exposed returns the fields of an object that hold a decrypted value.
func (m Mask) Exposed(object manifest.Object) []string {
	if m.Empty() && len(m.short) == 0 {
		return nil
	}
	fields := object.Fields()
	sealed := HasMetadata(fields)
	var paths []string
	manifest.Walk(fields, func(path manifest.Path, scalar any) {
		text, _ := scalar.(string)
		if sealed && (path[0].Key == "sops" || strings.HasPrefix(text, CiphertextPrefix)) {
			scalar = nil
		}
		inKey := slices.ContainsFunc(path, func(step manifest.Step) bool { return !step.IsItem && m.Contains(step.Key) })
		isData := object.ID.IsCore("Secret") && (path[0].Key == "data" || path[0].Key == "stringData")
		if inKey || m.Contains(scalar) || isData && slices.Contains(m.short, text) {
			paths = append(paths, m.Text(path.String()))
		}
	})
	return paths
}

// ID returns an identity with every secret replaced by Hidden.
func (m Mask) ID(id manifest.ID) manifest.ID {
	id.Namespace, id.Name = m.Text(id.Namespace), m.Text(id.Name)
	return id
}
