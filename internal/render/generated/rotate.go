package generated

import (
	"path"
	"slices"
	"strings"
)

// EndsUpIn reports whether the value ends up in an object, given as KIND/NAME, or in one key of its data, given as
// KIND/NAME:KEY. The name may hold *.
func (v Value) EndsUpIn(selector string) bool {
	object, key, hasKey := strings.Cut(selector, ":")
	return slices.ContainsFunc(v.Fields, func(f Field) bool {
		// The name of a Role may hold a colon.
		return f.isIn(selector) || hasKey && f.isIn(object) && f.key() == key
	})
}

func (f Field) isIn(object string) bool {
	isMatch, _ := path.Match(strings.ToLower(object), strings.ToLower(f.Object)) // A malformed pattern matches nothing.
	return isMatch
}

// key returns the key of a Secret or a ConfigMap that the field is, or "".
func (f Field) key() string {
	for _, top := range []string{"data", "stringData"} {
		if key, isPlain := strings.CutPrefix(f.Path, top+"."); isPlain {
			return key
		}
		// A key with a dot is quoted, and no valid key needs an escape.
		if key, isQuoted := strings.CutPrefix(f.Path, top+`["`); isQuoted {
			return strings.TrimSuffix(key, `"]`)
		}
	}
	return ""
}

// Selector returns the narrowest argument of --rotate that renews the value.
func (v Value) Selector() string {
	return strings.TrimSuffix(v.Home().Object+":"+v.Home().key(), ":")
}

// Rotate splits values into those that stay, and those that end up in what one of the selectors names.
// A value that was made from a rotated one stays, and is renewed because its arguments then differ.
func Rotate(values []Value, selectors []string) (kept, rotated []Value) {
	isNamed := func(v Value) bool { return slices.ContainsFunc(selectors, v.EndsUpIn) }
	for _, v := range values {
		// A checksum renders its Secret's template a second time, and so has values of its own.
		// They must change too, or the workload would not restart.
		isItsChecksum := len(ownFields(v)) == 0 && slices.ContainsFunc(values, func(other Value) bool {
			return isNamed(other) && other.Release == v.Release && other.Function == v.Function
		})
		if isNamed(v) || isItsChecksum {
			rotated = append(rotated, v)
		} else {
			kept = append(kept, v)
		}
	}
	for i, v := range kept {
		if slices.ContainsFunc(rotated, v.SharesSecretKey) {
			kept[i].Digest = ""
		}
	}
	return kept, rotated
}

// SharesSecretKey reports whether two values end up in one key of a Secret.
func (v Value) SharesSecretKey(other Value) bool {
	return slices.ContainsFunc(v.Fields, func(f Field) bool {
		isSame := func(g Field) bool { return f.place() == g.place() }
		return f.IsSecretData() && slices.ContainsFunc(other.Fields, isSame)
	})
}
