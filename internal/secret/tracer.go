package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gitops-build/internal/manifest"
)

// maxWindows bounds the memory of the index.
const maxWindows = 16 << 20

var errTooLarge = errors.New("they and the values computed from them are longer than the limit of 16 MiB")

// Tracer knows the secret texts of one render: the decrypted values, and all that was computed
// from them. Each step that computes with text reports its input and its result. A step that only
// copies or joins text need not, since any part of a secret is found wherever it stands.
// It is safe for concurrent use.
type Tracer struct {
	mu      sync.Mutex
	values  []*value
	secrets index
	// hashes holds the results of hash functions, and random text. Neither shows a secret,
	// even where a short one happens to be part of it.
	hashes index
	// smallNumbers holds the values that are too short to be searched for.
	smallNumbers map[string]*origin
	// isPublic says of the text of each value whether a public file is known to show it.
	isPublic map[string]bool
	// secretOrigins holds the answers of isSecretOrigin.
	secretOrigins map[*origin]bool
	// program names a program that was given a secret, or is empty.
	program string
	// failure says why some secret text may be unknown.
	failure error
}

func newTracer() *Tracer {
	return &Tracer{smallNumbers: map[string]*origin{}, isPublic: map[string]bool{}, secretOrigins: map[*origin]bool{}}
}

// track adds a decrypted value. text is that value, or another spelling of it.
func (t *Tracer) track(source Source, decrypted, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.addValue(&value{Source: source, text: text, decrypted: decrypted})
	// Flux takes a document of values apart without any function that we could follow.
	manifest.Walk(documentIn(text), func(_ manifest.Path, scalar any) {
		if inner, isSecret := secretScalar(scalar); isSecret {
			t.addValue(&value{Source: source, text: inner, decrypted: decrypted})
		}
	})
}

func (t *Tracer) trackNumber(source Source, decrypted, text string) {
	if len(text) >= minDigits {
		t.track(source, decrypted, text)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	v := &value{Source: source, text: text, decrypted: decrypted}
	t.values, t.smallNumbers[text] = append(t.values, v), &origin{value: v}
}

func (t *Tracer) addValue(v *value) {
	t.values = append(t.values, v)
	from := &origin{value: v}
	for _, form := range forms(v.text) {
		t.add(&t.secrets, form, from)
	}
}

// forms returns how generators, parsers and error messages write a value.
func forms(text string) []string {
	asJSON, _ := json.Marshal(text) // A string always marshals.
	asGo, bare := strconv.Quote(text), strings.Trim(text, `"'`)
	all := []string{
		text, bare, base64.StdEncoding.EncodeToString([]byte(text)), base64.StdEncoding.EncodeToString([]byte(bare)),
		string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1], strings.ReplaceAll(text, "'", "''"),
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (t *Tracer) add(x *index, text string, from *origin) {
	if len(x.origins)+len(text) > maxWindows {
		t.failure = errTooLarge
		return
	}
	x.add(text, from)
}

// findSecrets returns the spans of text that are secret: neither public, nor just a part of some hash.
func (t *Tracer) findSecrets(text string) []span {
	spans := t.secrets.find(text)
	if len(spans) == 0 {
		return nil
	}
	hashes := t.hashes.find(text)
	return slices.DeleteFunc(spans, func(s span) bool {
		for len(hashes) > 0 && hashes[0].end < s.end {
			hashes = hashes[1:]
		}
		isInHash := len(hashes) > 0 && hashes[0].start <= s.start && hashes[0].length() > s.length()
		return isInHash || !slices.ContainsFunc(s.windows, func(w window) bool { return t.isSecretOrigin(t.secrets.origins[w]) })
	})
}

func (t *Tracer) find(x *index, text string) []span {
	if x == &t.secrets {
		return t.findSecrets(text)
	}
	return x.find(text)
}

// match is a secret or a hash in a text.
type match struct {
	text   string
	origin *origin
}

// matchesIn returns what x finds in a value.
func (t *Tracer) matchesIn(x *index, value any) []match {
	if len(x.origins) == 0 {
		return nil
	}
	var matches []match
	for _, text := range t.textsOf(value) {
		for _, s := range t.find(x, text) {
			matches = append(matches, match{s.in(text), x.originOf(s)})
		}
	}
	return matches
}

func (t *Tracer) textsOf(value any) []string {
	texts, err := textsOf(value)
	if err != nil {
		t.failure = err
	}
	return texts
}

func originOfAll(matches []match) *origin {
	origins := make([]*origin, len(matches))
	for i, m := range matches {
		origins[i] = m.origin
	}
	return joinOrigins(origins)
}

// Holds reports whether any part of a secret is in a value.
func (t *Tracer) Holds(value any) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.matchesIn(&t.secrets, value)) > 0
}

// underBase64 returns a text, and what it decodes to. A Secret's data may be encoded twice.
func underBase64(text string) []string {
	layers := []string{text}
	for range 2 {
		decoded, ok := decodeBase64(layers[len(layers)-1])
		if !ok {
			break
		}
		layers = append(layers, string(decoded))
	}
	return layers
}
