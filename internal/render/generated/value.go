// Package generated holds what the random and clock functions of charts have
// returned. It reads and writes the file of those values, and finds the value
// that belongs to a call.
//
// A value is known by the fields that it ends up in, and not by its call's place
// in a template. So a chart may add, remove and reorder calls and templates.
package generated

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	"gitops-build/internal/manifest"
)

// Value is one answer of a template function.
type Value struct {
	// Release names the release that made the value, and the file that asks for it.
	Release  string  `yaml:"release"`
	Function string  `yaml:"function"`
	Fields   []Field `yaml:"fields"`
	// Arguments is a digest of the call's arguments.
	Arguments string `yaml:"arguments"`
	Answer    `yaml:",inline"`
	// Digest is that of the Secret's key that holds the value, if all of that key is generated. It shows whether the
	// chart still makes the same password of the answer.
	Digest string `yaml:"digest,omitempty"`
	// Expires is the end of the certificate. Unlike the certificate, it can be read without a key.
	Expires string `yaml:"expires,omitempty"`
}

// Answer is what a function returned.
type Answer struct {
	// Text is the string, number or time, or a certificate's private key.
	Text        string `yaml:"value"`
	Certificate string `yaml:"certificate,omitempty"`
}

// Field is a place in a chart's output that changes with a value.
type Field struct {
	// Object is KIND/NAME, as the chart names it. A generated part of the name is a *.
	Object    string `yaml:"object"`
	Namespace string `yaml:"namespace,omitempty"`
	// Path has [] for a list item without a name. It is empty if the value decides whether there is an object.
	Path string `yaml:"path,omitempty"`
	// Label and Position tell apart the values that share a field, such as a config file.
	// Label is the text before the value, and Position counts the values before it.
	Label    string `yaml:"label,omitempty"`
	Position int    `yaml:"position,omitempty"`
}

// LineBreak stands for one in a Label, which is a single line.
const LineBreak = `\n`

// With returns the value with an answer.
func (v Value) With(answer Answer) Value {
	v.Answer = answer
	if block, _ := pem.Decode([]byte(answer.Certificate)); block != nil {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			v.Expires = certificate.NotAfter.UTC().Format(time.RFC3339)
		}
	}
	return v
}

// Equal reports whether two values have the same answer in the same fields.
func (v Value) Equal(other Value) bool {
	return v.Release == other.Release && v.Function == other.Function && v.Answer == other.Answer && slices.Equal(v.Fields, other.Fields)
}

// ExpiresBefore reports whether the value is a certificate that ends before a time.
func (v Value) ExpiresBefore(limit time.Time) bool {
	end, err := time.Parse(time.RFC3339, v.Expires)
	return err == nil && end.Before(limit)
}

// IsSecret reports whether Text ends up in the data of a Secret, or is a private key.
func (v Value) IsSecret() bool {
	return v.IsKey() || slices.ContainsFunc(v.Fields, Field.IsSecretData)
}

// IsKey reports whether Text is a private key.
func (v Value) IsKey() bool { return strings.HasPrefix(v.Function, "gen") }

// IsRandomText reports whether the function makes up a string, such as a password.
// The answer of one such function serves for any other.
func (v Value) IsRandomText() bool {
	return v.Function == "uuidv4" || strings.HasPrefix(v.Function, "rand") && v.Function != "randInt"
}

// Home returns the field that says most about what the value is for.
func (v Value) Home() Field { return v.identity()[0] }

// identity returns the fields that a value is known by. A checksum changes with
// every value of its Secret, so it counts only for a value that lands nowhere else.
func (v Value) identity() []Field {
	for _, counts := range []func(Field) bool{Field.IsSecretData, func(f Field) bool { return !f.isAnnotation() }} {
		if fields := slices.DeleteFunc(slices.Clone(v.Fields), func(f Field) bool { return !counts(f) }); len(fields) > 0 {
			return fields
		}
	}
	return v.Fields
}

// IsSecretData reports whether the field is a key of a Secret.
func (f Field) IsSecretData() bool {
	return strings.HasPrefix(f.Object, "Secret/") && (strings.HasPrefix(f.Path, "data") || strings.HasPrefix(f.Path, "stringData"))
}

func (f Field) isAnnotation() bool { return strings.Contains(f.Path, "metadata.annotations") }

// IsChecksum reports whether the field is an annotation that restarts a workload when a Secret changes.
func (f Field) IsChecksum() bool { return f.isAnnotation() && manifest.IsChecksumKey(f.Path) }

// place is a field without the position in it.
type place struct{ object, namespace, path string }

// place takes a Secret's stringData for its data, as the API server does.
func (f Field) place() place {
	if key, ok := strings.CutPrefix(f.Path, "stringData"); ok && f.IsSecretData() {
		f.Path = "data" + key
	}
	return place{f.Object, f.Namespace, f.Path}
}

// SharesHome reports whether two values come from one function, and end up in the same field.
func (v Value) SharesHome(other Value) bool {
	return v.Function == other.Function && v.Home().place() == other.Home().place()
}

// String names the value for a person, without a secret.
func (v Value) String() string { return v.Function + " for " + v.Home().String() }

// String names the field for a person.
func (f Field) String() string { return strings.TrimSpace(f.Object + " " + f.Path) }
