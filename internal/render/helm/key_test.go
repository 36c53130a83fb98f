package helm

import (
	"testing"

	"gitops-build/internal/manifest"
)

func TestValuesThatATemplateCanTellApartHaveTheirOwnKeys(t *testing.T) {
	owners := map[string]Release{}
	for _, value := range []any{
		int64(1000000), 1000000.0, "1000000", "\xff", "\xfe", "\ufffd", nil,
		[]any{int64(1), 1.0}, []any{1.0, int64(1)}, manifest.Map{"a": int64(1)}, manifest.Map{"a": 1.0},
	} {
		for _, release := range []Release{{Values: manifest.Map{"a": value}}, {Defaults: manifest.Map{"a": value}}} {
			key, err := release.key()
			if other, isTaken := owners[string(key)]; isTaken || err != nil {
				t.Errorf("%#v has the key of %#v, or the error %v", release, other, err)
			}
			owners[string(key)] = release
		}
	}
}
