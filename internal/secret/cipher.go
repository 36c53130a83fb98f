package secret

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/getsops/sops/v3"
)

// trackingCipher tells the Vault each value that it decrypts.
type trackingCipher struct {
	sops.Cipher
	vault *Vault
	file  string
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
	case AsPatch:
		return !identityPath.MatchString(path) || strings.HasPrefix(path, "metadata:annotations:")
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
	source := Source{File: c.file, Key: fieldName(path), IsPatch: c.use == AsPatch}
	switch value := value.(type) {
	case string:
		return c.trackText(source, value), nil
	case []byte:
		return []byte(c.trackText(source, string(value))), nil
	case int:
		// Helm reads every number as a float.
		return trackNumber(c.vault, source, value, fmt.Sprint(float64(value))), nil
	case float64:
		return trackNumber(c.vault, source, value), nil
	case sops.Comment:
		if c.use == AsIs {
			value.Value = c.vault.Track(Source{File: c.file, Key: "a comment"}, value.Value)
		}
		return value, nil
	case time.Time:
		return c.trackTime(source, value), nil
	}
	return value, nil
}

func (c trackingCipher) trackText(source Source, text string) string {
	if decoded, ok := decodeBase64(text); ok && strings.HasPrefix(source.Key, "data.") && !c.vault.Alters() {
		c.vault.track(source, text, string(decoded))
	}
	return c.vault.Track(source, text)
}

// trackTime is for a date without quotes, which SOPS writes out as a time.
func (c trackingCipher) trackTime(source Source, date time.Time) time.Time {
	if text := date.Format(time.RFC3339Nano); c.vault.Track(source, text) != text {
		return date.AddDate(1, 1, 1).Add(time.Hour + time.Minute + time.Second)
	}
	return date
}

// trackNumber tracks a number as it is written and in its other spellings, and returns the number to render with.
func trackNumber[N int | float64](v *Vault, source Source, number N, spellings ...string) N {
	text := fmt.Sprint(number)
	if _, isAltered := v.alterations[text]; isAltered {
		// This changes most digits, and keeps a port or a count in its range.
		return number - N(max(1, float64(number)/9))
	}
	if !v.Alters() {
		for _, spelling := range append(spellings, text) {
			v.trackNumber(source, text, spelling)
		}
	}
	return number
}
