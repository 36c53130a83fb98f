package helm

import (
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"

	"gitops-build/internal/manifest"
)

// key is equal for releases that render alike from one chart. It starts with the release as JSON.
func (r Release) key() ([]byte, error) {
	key, err := json.Marshal(r)
	return appendTyped(key, []any{r.Values, r.Defaults}), err
}

// appendTyped prints what JSON leaves out, and a template can tell: whether a whole number is an integer or a float,
// and the bytes of a string that is not UTF-8.
func appendTyped(key []byte, value any) []byte {
	switch value := value.(type) {
	case manifest.Map:
		for _, name := range manifest.Keys(value) {
			key = appendTyped(appendTyped(key, name), value[name])
		}
	case []any:
		for _, item := range value {
			key = appendTyped(key, item)
		}
	case string:
		if !utf8.ValidString(value) {
			key = strconv.AppendQuote(key, value)
		}
	default:
		key = fmt.Appendf(key, "%T", value)
	}
	return append(key, ',')
}
