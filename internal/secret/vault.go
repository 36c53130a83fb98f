package secret

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/cmd/sops/formats"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Mode says what a Vault gives for an encrypted value.
type Mode int

const (
	// Decrypt gives the true value.
	Decrypt Mode = iota
	// StandIn gives a made-up value of the same type, and needs no key.
	StandIn
	// OtherStandIn gives a value that differs from StandIn's, to show what
	// depends on it.
	OtherStandIn
	// OtherStandInSameBools is OtherStandIn for a chart that insists on a switch being on.
	OtherStandInSameBools
)

// Use is what a decrypted file is for.
type Use int

const (
	// AsIs keeps the file's format.
	AsIs Use = iota
	// AsEnv gives KEY=value lines.
	AsEnv
	// Untracked is AsIs for a file whose reader knows which values are secret, and calls Track.
	Untracked
	// AsExport is for the objects of a cluster, which may be a List. Only their data is tracked.
	AsExport
	// AsObjects is for Kubernetes objects. Their kind, type and metadata reach
	// the cluster in the clear however they are sealed, so are not tracked.
	AsObjects
	// asSealed is AsObjects for an object that Flux will decrypt too.
	asSealed
)

// Vault decrypts the files of one render and remembers their values. It is
// safe for concurrent use.
type Vault struct {
	keys *Keys
	mode Mode
	// alter, if not nil, changes each decrypted string.
	alter func(string) string

	mu        sync.Mutex
	used      bool
	decrypted map[string]bool
	guarded   map[string]bool
}

// Vault returns an empty Vault.
func (k *Keys) Vault(mode Mode) *Vault {
	return &Vault{keys: k, mode: mode, decrypted: map[string]bool{}, guarded: map[string]bool{}}
}

// Used reports whether the Vault has met an encrypted file.
func (v *Vault) Used() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.used
}

// Open returns the plaintext of a SOPS file, and any other file as it is.
func (v *Vault) Open(name string, data []byte, use Use) ([]byte, error) {
	text := manifest.UTF8(data)
	format, ok := formatOf(name, text)
	if !ok {
		return data, nil
	}
	plain, err := v.open(format, text, use)
	if err != nil {
		return nil, fault.Errorf("cannot decrypt %s: %w", name, err).At(name, 0)
	}
	return plain, nil
}

// OpenObject returns the fields of a sealed object. As in Flux, its MAC is not
// checked, since kustomize may have changed its metadata.
func (v *Vault) OpenObject(object manifest.Object) (manifest.Map, error) {
	data, err := v.open(formats.Yaml, object.YAML, asSealed)
	if err != nil {
		return nil, fault.Errorf("cannot decrypt %s (%s): %w", object.ID, object.Origin, err).At(object.Origin, object.Line)
	}
	return onlyObject(data)
}

// IsStandIn reports whether text stands for a string that was not decrypted.
func (v *Vault) IsStandIn(text string) bool {
	return v.mode != Decrypt && strings.HasPrefix(text, standInPrefix)
}

// HasStandIns reports whether the Vault makes up values, and decrypts nothing.
func (v *Vault) HasStandIns() bool { return v.mode != Decrypt }

// Alters reports whether the Vault changes each secret, to show what is made from it.
func (v *Vault) Alters() bool { return v.alter != nil }

// Track treats text as a decrypted value. It returns the text to render with, which an altering Vault changes.
func (v *Vault) Track(text string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.used = true; v.Alters() {
		return v.alter(text)
	}
	track(v.decrypted, text)
	return text
}

// IsOther reports whether the Vault gives the second set of stand-ins.
func (v *Vault) IsOther() bool { return v.mode >= OtherStandIn }

func (v *Vault) open(format formats.Format, data []byte, use Use) ([]byte, error) {
	v.mu.Lock()
	v.used = true
	v.mu.Unlock()
	tree, err := load(format, data)
	if err != nil {
		return nil, err
	}
	if v.mode == Decrypt {
		err = v.keys.decrypt(&tree, trackingCipher{Cipher: aes.NewCipher(), vault: v, use: use})
	} else {
		err = v.standIn(&tree, format, use)
	}
	if err != nil && (use != asSealed && v.alter == nil || !errors.Is(err, errBadMAC)) {
		return nil, err
	}
	if use == AsEnv && format != formats.Binary {
		format = formats.Dotenv
	}
	return emit(format, tree)
}

// trackingCipher tells the Vault each value that it decrypts.
type trackingCipher struct {
	sops.Cipher
	vault *Vault
	use   Use
}

var identityPath = regexp.MustCompile(`^(apiVersion:|kind:|type:|metadata:)`)

// tracks reports whether the value at a SOPS path is a secret.
func (u Use) tracks(path string) bool {
	switch u {
	case Untracked:
		return false
	case AsExport:
		return strings.HasPrefix(path, "data:") || strings.HasPrefix(path, "stringData:")
	case AsObjects, asSealed:
		return !identityPath.MatchString(path)
	}
	return true
}

func (c trackingCipher) Decrypt(ciphertext string, key []byte, path string) (any, error) {
	value, err := c.Cipher.Decrypt(ciphertext, key, path)
	if c.use == AsExport {
		path = strings.TrimPrefix(path, "items:")
	}
	if err != nil || !c.use.tracks(path) {
		return value, err
	}
	if text, ok := value.(string); ok && c.vault.alter != nil {
		return c.vault.alterData(text, path), nil
	}
	c.vault.mu.Lock()
	defer c.vault.mu.Unlock()
	for _, text := range spellings(value) {
		track(c.vault.decrypted, text)
		if decoded, ok := decodeBase64(text); ok && strings.HasPrefix(path, "data:") {
			track(c.vault.decrypted, string(decoded))
		}
	}
	return value, nil
}

// spellings returns how a template may print a decrypted scalar.
func spellings(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []byte:
		return []string{string(value)}
	case int:
		// Helm reads every number as a float.
		return []string{fmt.Sprint(value), fmt.Sprint(float64(value))}
	case float64:
		return []string{fmt.Sprint(value)}
	}
	return nil
}

var assignment = regexp.MustCompile(`(?m)^\s*[\w.-]+=(.+)$`)

// track adds a value and, since it may be a whole file that is later taken
// apart, its lines and the values inside it.
func track(values map[string]bool, text string) {
	values[text] = true
	values[strings.TrimSpace(text)] = true
	if !strings.Contains(text, "\n") && !strings.HasPrefix(text, "{") {
		return
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= minLineLength {
			values[line] = true
		}
	}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		values[strings.TrimSpace(match[1])] = true
	}
	inner, _ := manifest.Document{Text: []byte(text)}.Decode()
	manifest.Walk(inner, func(_ manifest.Path, scalar any) {
		if _, isBool := scalar.(bool); !isBool && scalar != nil {
			values[fmt.Sprint(scalar)] = true
		}
	})
}

// RedactInErrors remembers the data of a Secret that was never encrypted, to keep it out
// of error messages. It ignores other kinds.
func (v *Vault) RedactInErrors(fields manifest.Map) {
	if !manifest.IDOf(fields).IsCore("Secret") {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, value := range manifest.GetMap(fields, "stringData") {
		v.guarded[fmt.Sprint(value)] = true
	}
	for _, value := range manifest.GetMap(fields, "data") {
		v.guarded[fmt.Sprint(value)] = true
		if decoded, ok := decodeBase64(fmt.Sprint(value)); ok {
			v.guarded[string(decoded)] = true
		}
	}
}
