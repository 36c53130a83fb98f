package secret

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// Program is a plugin or a post-renderer. It may decrypt files by itself, as with sops -d.
type Program struct {
	Name string
	// NamesSOPS is true if its config, its arguments or its scripts mention SOPS.
	NamesSOPS bool
	// Files holds the encrypted files that it could read.
	Files []ProgramFile
	// HasInClear reports whether a text is in its scripts, or in a file of its directory.
	HasInClear func(text string) bool
}

// ProgramFile is an encrypted file that a Program could read.
type ProgramFile struct {
	Name string
	Data []byte
	// IsNear is true if the file is under the program's directory, or if the program names it.
	IsNear bool
}

// FollowDecryption tracks the secrets that a program has added to its input from encrypted files. Both input and output
// hold YAML documents. An altering Vault returns the output with other secrets. Otherwise the result is nil.
func (v *Vault) FollowDecryption(program Program, input, output []any) ([]any, error) {
	run := programRun{Program: program, found: map[string][]*value{}}
	if err := run.compare(input, output); err != nil {
		return nil, err
	}
	for _, file := range program.Files {
		run.search(file, v.valuesOf(file))
	}
	if run.suspect == "" && program.NamesSOPS {
		run.suspect = "a file outside the root"
	}
	if run.suspect != "" {
		run.suspectSecrets(output)
	}
	if v.Alters() {
		return v.alterOutput(output, run.found)
	}
	for _, text := range run.added {
		for _, found := range run.found[text] {
			v.Track(found.Source, found.text)
		}
	}
	return nil, nil
}

// programRun finds the secrets in what a program has printed.
type programRun struct {
	Program
	// added lists the texts of the output that the input lacks.
	added []string
	// decoded holds each added text, and then what it gives when it is decoded from base64.
	decoded map[string][]string
	// encodedParts holds the parts of each added text that are in base64, such as a login in a config file.
	encodedParts map[string][]encodedPart
	// found holds the secrets in each added text.
	found map[string][]*value
	// suspect names a file that the program has decrypted, or may have without our seeing it, or is "".
	suspect string
}

func (r *programRun) compare(input, output []any) error {
	before, inputErr := textsOf(input)
	after, outputErr := textsOf(output)
	isInput := setOf(before)
	isOutput := setOf(after)
	r.decoded = map[string][]string{}
	r.encodedParts = map[string][]encodedPart{}
	for _, text := range after {
		if !isInput[text] && r.decoded[text] == nil && !IsCiphertext(text) {
			r.added = append(r.added, text)
			r.decoded[text] = underBase64(text)
			r.encodedParts[text] = encodedPartsOf(r.decoded[text])
		}
	}
	if slices.ContainsFunc(before, func(text string) bool { return IsCiphertext(text) && !isOutput[text] }) {
		r.suspect = "its input"
	}
	return errors.Join(inputErr, outputErr)
}

type encodedPart struct{ text, decoded string }

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{11,}={0,2}`)

func encodedPartsOf(layers []string) []encodedPart {
	var parts []encodedPart
	for _, layer := range layers {
		for _, text := range base64Run.FindAllString(layer, -1) {
			if decoded, ok := decodeBase64(text); ok && text != layer {
				parts = append(parts, encodedPart{text, string(decoded)})
			}
		}
	}
	return parts
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// search looks for the values of one file.
func (r *programRun) search(file ProgramFile, content fileValues) {
	isSuspect := file.IsNear && !content.isWhole
	for _, candidate := range content.values {
		secret := strings.TrimSpace(candidate.text)
		escaped := escapedForms(secret)
		for _, text := range r.added {
			part := r.disguiseIn(text, escaped)
			switch {
			case part == "" && file.IsNear:
				part = r.partIn(text, secret)
			case part != "" && !file.IsNear && r.isCoincidence(secret):
				part = ""
			}
			if part != "" {
				r.found[text] = append(r.found[text], &value{Source: candidate.Source, text: part})
				isSuspect = true
			}
		}
	}
	switch {
	case isSuspect && file.IsNear:
		r.suspect = file.Name
	case isSuspect, r.NamesSOPS:
		r.suspect = cmp.Or(r.suspect, file.Name)
	}
}

var plainWord = regexp.MustCompile(`^[a-z]{1,12}$`)

// isCoincidence judges a value of a file that is not near. No second render can tell where a program has got a text
// from, and a user name or a domain is often both encrypted in one place and written out in another.
func (r *programRun) isCoincidence(secret string) bool {
	return !r.NamesSOPS && plainWord.MatchString(secret) || r.HasInClear(secret)
}

// partIn returns a short secret, or the part of a longer one, that an added text shows. It is "" if there is none.
func (r *programRun) partIn(added, secret string) string {
	if secret == "" {
		return ""
	}
	for _, text := range r.decoded[added] {
		switch {
		case text == secret, r.NamesSOPS && containsWord([]byte(text), []byte(secret)):
			return secret
		case len(text) >= windowSize && strings.Contains(secret, text):
			return text
		case r.NamesSOPS && sharedWord(text, secret) != "":
			return sharedWord(text, secret)
		}
	}
	return ""
}

// escapedForms returns a secret, and how JSON, YAML and URLs write it.
// It returns none for one that is too short to tell.
func escapedForms(secret string) []string {
	all := slices.Concat([]string{secret}, forms(secret))
	all = append(all, url.QueryEscape(secret), url.PathEscape(secret))
	return slices.DeleteFunc(all, func(form string) bool { return min(len(secret), len(form)) < windowSize })
}

// disguiseIn returns the part of an added text that holds a whole secret in one of its forms, or in base64. It is "" if
// there is none.
func (r *programRun) disguiseIn(added string, forms []string) string {
	for _, form := range forms {
		if slices.ContainsFunc(r.decoded[added], func(layer string) bool { return strings.Contains(layer, form) }) {
			return form
		}
		for _, part := range r.encodedParts[added] {
			if strings.Contains(part.decoded, form) {
				return part.text
			}
		}
	}
	return ""
}

// sharedWord returns the first word of text that fills a window and is a part of secret, or "".
func sharedWord(text, secret string) string {
	// A password may hold dashes and dots, and may also stand between them.
	isSeparator := func(c rune) bool { return strings.ContainsRune("=:@/,;\"' \t\r\n", c) }
	words := strings.FieldsFunc(text, isSeparator)
	words = append(words, strings.FieldsFunc(text, func(c rune) bool { return !isLetterOrDigit(c) })...)
	for _, word := range words {
		if len(word) >= windowSize && strings.Contains(secret, word) {
			return word
		}
	}
	return ""
}

// suspectSecrets marks as secret every value that the program has put in a Secret.
func (r *programRun) suspectSecrets(documents []any) {
	source := Source{File: r.suspect, Key: "what " + r.Name + " may have decrypted"}
	for _, document := range documents {
		fields, _ := document.(manifest.Map)
		r.suspectSecrets(manifest.GetList(fields, "items"))
		if !manifest.IDOf(fields).IsCore("Secret") {
			continue
		}
		for _, top := range []string{"data", "stringData"} {
			texts, _ := textsOf(slices.Collect(maps.Values(manifest.GetMap(fields, top)))) // compare has read them.
			for _, text := range texts {
				r.suspectText(text, top == "data", source)
			}
		}
	}
}

func (r *programRun) suspectText(text string, isEncoded bool, source Source) {
	layers := r.decoded[text]
	if isEncoded && len(layers) > 1 {
		layers = layers[1:]
	}
	// A value that was found in a file has the better source.
	isWhole := func(known *value) bool { return known.text == strings.TrimSpace(layers[0]) }
	if len(layers) > 0 && layers[0] != "" && !slices.ContainsFunc(r.found[text], isWhole) {
		r.found[text] = append(r.found[text], &value{Source: source, text: layers[0]})
	}
}

// alterOutput alters each text of a program's output that holds a secret which the Vault alters.
func (v *Vault) alterOutput(output []any, found map[string][]*value) ([]any, error) {
	if len(found) == 0 {
		return nil, nil
	}
	isAltered := func(secret *value) bool { return v.alterations[secret.text] != "" }
	altered, err := editTexts(reflect.ValueOf(output), func(text string) string {
		if slices.ContainsFunc(found[text], isAltered) {
			return alterValue(text, func(string) bool { return false })
		}
		return text
	})
	documents, _ := altered.Interface().([]any)
	return documents, err
}

// fileValues is what is known of the secrets in an encrypted file. isWhole is false if it could not be decrypted.
type fileValues struct {
	values  []*value
	isWhole bool
}

type fileKey struct {
	name   string
	digest [sha256.Size]byte
	isNear bool
}

// valuesOf decrypts a file once in a run. A repository may have hundreds of files that are not near a program, so those
// are opened only with an age key, which takes no time and asks no service.
func (v *Vault) valuesOf(file ProgramFile) fileValues {
	if v.HasPlaceholders() {
		return fileValues{}
	}
	key := fileKey{file.Name, sha256.Sum256(file.Data), file.IsNear}
	content, _ := v.keys.files.Do(key, func() (fileValues, error) {
		keys := v.keys
		if !file.IsNear {
			keys = &Keys{isAgeOnly: true}
		}
		use := AsValues
		if bytes.Contains(file.Data, []byte("apiVersion")) {
			use = AsObjects
		}
		reader := keys.Vault(Decrypt)
		_, err := reader.Open(file.Name, file.Data, use)
		return fileValues{values: reader.values, isWhole: err == nil}, nil
	})
	return content
}
