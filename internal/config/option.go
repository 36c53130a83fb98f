package config

import (
	"cmp"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/disk"
)

// option is a field that has a key. Its tags are:
//
//	key    its key in the config file
//	flag   its flag, if that is not the key in kebab case; "-" for none
//	short  its one-letter flag
//	alias  another name for its flag
//	help   its description; ~word~ names the flag's argument
//	is     traits, below
type option struct {
	reflect.StructField
	// keyName and flagName are worked out once, since every command binds most options when the program starts.
	keyName, flagName string
}

// The traits of an option.
const (
	// A path, command, keyed path or location is relative to where it is given.
	isPath      = "path"
	isCommand   = "command"
	isKeyedPath = "keyed-path"
	isLocation  = "location"
	// A YAML path is a path only if it names a YAML file.
	isYAMLPath = "yaml-path"
	// named options have {name} replaced.
	isNamed = "named"
	// adds marks a list to which a flag adds, where other flags replace.
	isAdditive = "adds"
	// commas marks a flag that takes several values at once.
	isCommaList = "commas"
)

func (o option) key() string { return o.keyName }

var upperCase = regexp.MustCompile(`[A-Z]`)

func (o option) flag() string { return o.flagName }

// keys returns the key and, if it differs, the flag in camel case.
func (o option) keys() []string {
	words := strings.Split(o.Tag.Get("flag"), "-")
	if len(words) < 2 || words[0] == "" {
		return []string{o.key()}
	}
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return []string{o.key(), strings.Join(words, "")}
}

func (o option) is(trait string) bool {
	return slices.Contains(strings.Split(o.Tag.Get("is"), ","), trait)
}

// optionsOf returns the options of a struct, those of embedded structs included.
func optionsOf(t reflect.Type) []option {
	var options []option
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("key"); key != "" {
			flag := cmp.Or(field.Tag.Get("flag"), strings.ToLower(upperCase.ReplaceAllString(key, "-$0")))
			options = append(options, option{StructField: field, keyName: key, flagName: flag})
		}
	}
	return options
}

var allOptions = sync.OnceValue(func() []option { return optionsOf(reflect.TypeFor[Options]()) })

// group returns the name of the struct in Options that holds o.
func (o option) group() string { return reflect.TypeFor[Options]().Field(o.Index[0]).Name }

func (o option) in(options *Options) reflect.Value {
	return reflect.ValueOf(options).Elem().FieldByIndex(o.Index)
}

// editStrings passes a string, or each string of a list, through edit. A list
// is copied, since targets share theirs.
func editStrings(value reflect.Value, edit func(string) string) {
	switch given := value.Interface().(type) {
	case string:
		value.SetString(edit(given))
	case []string:
		edited := slices.Clone(given)
		for i := range edited {
			edited[i] = edit(edited[i])
		}
		value.Set(reflect.ValueOf(edited))
	case Pairs:
		list := []string(given)
		editStrings(reflect.ValueOf(&list).Elem(), edit)
		value.Set(reflect.ValueOf(Pairs(list)))
	}
}

const layoutScheme = "oci-layout://"

var keyedPath = regexp.MustCompile(`=((?:\\.|[^,])+)`)

// editPaths passes each file path in an option's value through edit.
func (o option) editPaths(value reflect.Value, edit func(path string) string) {
	switch {
	case o.is(isPath), o.is(isCommand):
		editStrings(value, func(text string) string {
			if text == "" || text == "-" || strings.Contains(text, "://") || strings.Contains(text, "-----") ||
				o.is(isCommand) && filepath.Base(text) == text {
				return text
			}
			return edit(text)
		})
	case o.is(isYAMLPath):
		editStrings(value, func(text string) string {
			if disk.HasYAMLName(text) {
				return edit(text)
			}
			return text
		})
	case o.is(isKeyedPath):
		editStrings(value, func(text string) string {
			return keyedPath.ReplaceAllStringFunc(text, func(found string) string { return "=" + filepath.ToSlash(edit(found[1:])) })
		})
	case o.is(isLocation):
		editStrings(value, func(text string) string {
			if dir, ok := strings.CutPrefix(text, layoutScheme); ok && dir != "" {
				return layoutScheme + edit(dir)
			}
			return text
		})
	}
}

// from returns a function that makes paths absolute. It keeps a final slash,
// which asks for a directory.
func from(dir string) func(string) string {
	return func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		if strings.HasSuffix(path, "/") {
			return filepath.Join(dir, path) + string(filepath.Separator)
		}
		return filepath.Join(dir, path)
	}
}

// layer is the options that one place sets: the flags, a target or the defaults.
type layer struct {
	Options
	given []option
}

// onto lays the given options over base.
func (l *layer) onto(base *Options, areFlags bool) {
	for _, o := range l.given {
		value := o.in(&l.Options)
		if below := o.in(base); areFlags && o.is(isAdditive) {
			value = reflect.AppendSlice(below.Slice3(0, below.Len(), below.Len()), value)
		}
		o.in(base).Set(value)
	}
}
