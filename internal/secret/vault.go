package secret

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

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
	// Placeholder gives a made-up value of the same type, and needs no key.
	Placeholder
	// OtherPlaceholder gives a value that differs from Placeholder's, to show what
	// depends on it. A string also changes with its ciphertext.
	OtherPlaceholder
	// OtherPlaceholderSameBools is OtherPlaceholder for a chart that insists on a switch being on.
	OtherPlaceholderSameBools
)

// Use is what a decrypted file is for.
type Use int

const (
	// AsIs keeps the file's format.
	AsIs Use = iota
	// AsValues is AsIs for a file that is parsed, so that its comments go nowhere.
	AsValues
	// AsEnv gives KEY=value lines.
	AsEnv
	// Untracked is AsIs for a file whose reader knows which values are secret, and calls Track.
	Untracked
	// AsExport is for the objects of a cluster, which may be a List. Only their data is tracked.
	AsExport
	// AsObjects is for Kubernetes objects. Their kind, type and metadata reach
	// the cluster in the clear however they are sealed, so are not tracked.
	AsObjects
	// AsPatch is AsObjects for a patch. Its annotations are tracked, since those may be all that it is for.
	AsPatch
	// asSealed is AsObjects for an object that Flux will decrypt too.
	asSealed
)

// Vault decrypts the files of one render, and traces their values. It is safe for concurrent use.
type Vault struct {
	*Tracer
	keys *Keys
	mode Mode
	// alterations, if not nil, holds the text to give in place of some secrets. Such a Vault traces nothing.
	alterations map[string]string
	// originals is the reverse of alterations.
	originals map[string]string

	used atomic.Bool
	// whole is the Vault that Part was called on, or nil.
	whole *Vault
	// plain holds the data of the Secrets that were never encrypted.
	plain map[string]bool
}

// Vault returns an empty Vault.
func (k *Keys) Vault(mode Mode) *Vault {
	return &Vault{Tracer: newTracer(), keys: k, mode: mode, plain: map[string]bool{}}
}

// Used reports whether the Vault has met an encrypted file.
func (v *Vault) Used() bool { return v.used.Load() }

// Part returns the same Vault for one piece of work. Its Used tells only of that work.
func (v *Vault) Part() *Vault {
	return &Vault{
		Tracer: v.Tracer, keys: v.keys, mode: v.mode, alterations: v.alterations, originals: v.originals,
		plain: v.plain, whole: v,
	}
}

func (v *Vault) noteUse() {
	for ; v != nil; v = v.whole {
		v.used.Store(true)
	}
}

// Shows reports whether one of some objects holds a decrypted value.
func (v *Vault) Shows(objects manifest.Set) bool {
	return v.Used() && slices.ContainsFunc(objects, func(object manifest.Object) bool {
		return v.Holds(object.Draft().Fields)
	})
}

// Open returns the plaintext of a SOPS file, and any other file as it is.
func (v *Vault) Open(name string, data []byte, use Use) ([]byte, error) {
	text := manifest.UTF8(data)
	format, ok := formatOf(name, text)
	if !ok {
		return data, nil
	}
	plain, err := v.open(name, format, text, use)
	if err != nil {
		return nil, fault.Errorf("cannot decrypt %s: %w", name, err).At(name, 0)
	}
	return plain, nil
}

// OpenObject returns the fields of a sealed object. As in Flux, its MAC is not
// checked, since kustomize may have changed its metadata.
func (v *Vault) OpenObject(object manifest.Object) (manifest.Map, error) {
	data, err := v.open(object.Origin, formats.Yaml, object.YAML, asSealed)
	if err != nil {
		return nil, fault.Errorf("cannot decrypt %s (%s): %w", object.ID, object.Origin, err).At(object.Origin, object.Line)
	}
	return onlyObject(data)
}

// IsPlaceholder reports whether text stands for a string that was not decrypted.
func (v *Vault) IsPlaceholder(text string) bool {
	return v.mode != Decrypt && strings.HasPrefix(text, placeholderPrefix)
}

// HasPlaceholders reports whether the Vault makes up values, and decrypts nothing.
func (v *Vault) HasPlaceholders() bool { return v.mode != Decrypt }

// Alters reports whether the Vault gives other values for some secrets, to show what is there without them.
func (v *Vault) Alters() bool { return v.alterations != nil }

// Unaltered returns the true value if text is an altered one, and else text.
func (v *Vault) Unaltered(text string) string { return cmp.Or(v.originals[text], text) }

// Track treats text as a decrypted value. It returns the text to render with, which an altering Vault may change.
func (v *Vault) Track(source Source, text string) string {
	v.noteUse()
	if v.Alters() {
		return cmp.Or(v.alterations[text], text)
	}
	v.track(source, text, text)
	return text
}

// IsOther reports whether the Vault gives the second set of placeholders.
func (v *Vault) IsOther() bool { return v.mode >= OtherPlaceholder }

func (v *Vault) open(name string, format formats.Format, data []byte, use Use) ([]byte, error) {
	v.noteUse()
	tree, err := load(format, data)
	if err != nil {
		return nil, err
	}
	if v.mode == Decrypt {
		err = v.keys.decrypt(&tree, trackingCipher{Cipher: aes.NewCipher(), vault: v, file: name, use: use})
	} else {
		err = v.placeholder(&tree, format, use)
	}
	if err != nil && (use != asSealed && !v.Alters() || !errors.Is(err, errBadMAC)) {
		return nil, err
	}
	if use == AsEnv && format != formats.Binary {
		format = formats.Dotenv
	}
	return emit(format, tree)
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
		v.plain[fmt.Sprint(value)] = true
	}
	for _, value := range manifest.GetMap(fields, "data") {
		for _, text := range underBase64(fmt.Sprint(value)) {
			v.plain[text] = true
		}
	}
}

// HasPlainSecrets reports whether RedactInErrors has remembered anything.
func (v *Vault) HasPlainSecrets() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(v.plain) > 0
}
