package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"gitops-build/internal/fault"

	yaml "go.yaml.in/yaml/v2"
)

// Decode reads a document as kubectl and Helm do: YAML 1.1, so that "no" is
// false and a date stays text, with the last of two equal keys winning. It
// returns no value for an empty document.
func (d Document) Decode() ([]any, error) {
	raw, err := d.parse()
	if err != nil {
		return nil, d.SyntaxError(err)
	}
	values := make([]any, 0, len(raw))
	for _, value := range raw {
		if value == nil {
			continue
		}
		if value, err = d.Normalize(value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// parse reads to the end, so that nothing after the first value is lost unseen.
func (d Document) parse() ([]any, error) {
	var decoder interface{ Decode(any) error }
	// JSON is YAML, except for the surrogate pairs that JSON writers use.
	if text := bytes.TrimSpace(d.Text); len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text) {
		jsonDecoder := json.NewDecoder(bytes.NewReader(text))
		jsonDecoder.UseNumber()
		decoder = jsonDecoder
	} else {
		decoder = yaml.NewDecoder(bytes.NewReader(d.Text))
	}
	var values []any
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// Normalize gives a decoded value the types that Map lists, as a trip through
// JSON would, and enforces the limits. It may change value in place.
func (d Document) Normalize(value any) (any, error) {
	n := normalizer{doc: d}
	value = n.value(value, 0)
	if n.err != nil {
		return nil, n.err
	}
	return value, nil
}

type normalizer struct {
	doc  Document
	size int
	err  *fault.Error
}

func (n *normalizer) value(value any, depth int) any {
	if depth > MaxDepth && n.err == nil {
		n.err = n.doc.errTooDeep()
	}
	if n.err != nil {
		return nil
	}
	switch value := value.(type) {
	case map[any]any:
		m := make(Map, len(value))
		for key, child := range value {
			m[n.key(key)] = n.value(child, depth+1)
		}
		if len(m) < len(value) && n.err == nil {
			n.err = n.doc.errorf("quote the keys", "two keys of one mapping are the same as text, such as 1 and \"1\"")
		}
		return m
	case Map:
		for key, child := range value {
			value[key] = n.value(child, depth+1)
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = n.value(item, depth+1)
		}
		return value
	case string:
		return n.text(value)
	case int:
		return int64(value)
	case float64:
		return n.number(value)
	case json.Number:
		return n.jsonNumber(string(value))
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	return value
}

func (n *normalizer) key(key any) string {
	switch key := key.(type) {
	case string:
		return n.text(key)
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32)
	case nil:
		n.err = n.doc.errorf("quote the key", "a mapping has null as a key")
	}
	return fmt.Sprint(key)
}

func (n *normalizer) text(s string) string {
	// The parser counts aliased nodes, but not their size.
	if n.size += len(s); n.size > MaxSize {
		n.err = n.doc.errRunawayAliases()
	}
	if !utf8.ValidString(s) {
		return string([]rune(s))
	}
	return s
}

func (n *normalizer) number(f float64) any {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		n.err = n.doc.errorf("quote the value", "a number is infinite or .nan, which Kubernetes cannot store")
		return nil
	case f == math.Trunc(f) && math.Abs(f) < 1e21:
		return n.jsonNumber(strconv.FormatFloat(f, 'f', -1, 64))
	}
	return f
}

func (n *normalizer) jsonNumber(s string) any {
	if i, err := strconv.ParseInt(s, 10, 64); err == nil {
		return i
	}
	if u, err := strconv.ParseUint(s, 10, 64); err == nil {
		return u
	}
	f, _ := strconv.ParseFloat(s, 64) // Out of range gives an infinity, refused below.
	if math.IsInf(f, 0) || math.Abs(f) < 1<<63 {
		return n.number(f)
	}
	return f
}
