package secret

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// minDigits is the length of the shortest number that is traced. Shorter ones are everywhere.
const minDigits = 4

var errTooDeep = errors.New("a template uses a value that contains itself")

// textsOf returns the strings, keys and longer numbers in any value that a template can hold.
func textsOf(value any) ([]string, error) {
	var texts []string
	err := eachText(reflect.ValueOf(value), 0, func(text string) { texts = append(texts, text) })
	return texts, err
}

func eachText(v reflect.Value, depth int, visit func(string)) error {
	if depth > manifest.MaxDepth {
		return errTooDeep
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	var children []reflect.Value
	switch {
	case v.Kind() == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			children = append(children, key, v.MapIndex(key))
		}
	case isList(v):
		for i := range v.Len() {
			children = append(children, v.Index(i))
		}
	default:
		if text, ok := scalarText(v); ok {
			visit(text)
		}
	}
	for _, child := range children {
		if err := eachText(child, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func isList(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8
}

// scalarText returns how a template prints a scalar, and whether that can hold a secret.
func scalarText(v reflect.Value) (string, bool) {
	switch v.Kind() {
	case reflect.Invalid, reflect.Bool:
		return "", false
	case reflect.String:
		return v.String(), true
	case reflect.Slice:
		return string(v.Bytes()), true
	}
	text := fmt.Sprint(v.Interface())
	return text, len(text) >= minDigits
}

// editTexts returns a copy of v with each of its texts edited. It fails if a text
// is part of a type that cannot take another, such as a parsed version or date.
func editTexts(v reflect.Value, edit func(string) string) (reflect.Value, error) {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	switch {
	case v.Kind() == reflect.Map:
		edited := reflect.MakeMap(v.Type())
		for key, child := range v.Seq2() {
			key, keyErr := editTexts(key, edit)
			child, childErr := editTexts(child, edit)
			if err := errors.Join(keyErr, childErr); err != nil {
				return v, err
			}
			edited.SetMapIndex(key, child)
		}
		return edited, nil
	case isList(v):
		edited := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			item, err := editTexts(v.Index(i), edit)
			if err != nil {
				return v, err
			}
			edited.Index(i).Set(item)
		}
		return edited, nil
	}
	return editScalar(v, edit)
}

func editScalar(v reflect.Value, edit func(string) string) (reflect.Value, error) {
	text, ok := scalarText(v)
	if !ok || v.Kind() == reflect.Interface {
		return v, nil
	}
	edited := edit(text)
	switch {
	case edited == text:
		return v, nil
	case v.Kind() == reflect.String || v.Kind() == reflect.Slice:
		return reflect.ValueOf(edited).Convert(v.Type()), nil
	}
	number := reflect.New(v.Type())
	_, err := fmt.Sscan(edited, number.Interface())
	return number.Elem(), err
}
