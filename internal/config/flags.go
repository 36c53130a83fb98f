package config

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Flags holds the options that a command line gives.
type Flags struct {
	set    *pflag.FlagSet
	values Options
	// bound holds the options that have a flag. The command may have another flag with the name of one that does not.
	bound []option
}

// Bind defines a flag for each option that names selects, by its key or by the
// name of its struct in Options.
func Bind(set *pflag.FlagSet, names ...string) *Flags {
	flags := &Flags{set: set, values: BuiltIn()}
	aliases := map[string]string{}
	for _, o := range allOptions() {
		if o.flag() == "-" || !slices.Contains(names, o.key()) && !slices.Contains(names, o.group()) {
			continue
		}
		o.define(set, o.in(&flags.values).Addr().Interface())
		flags.bound = append(flags.bound, o)
		aliases[o.Tag.Get("alias")] = o.flag()
	}
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if flag, ok := aliases[name]; ok && name != "" {
			name = flag
		}
		return pflag.NormalizedName(name)
	})
	return flags
}

func (o option) define(set *pflag.FlagSet, pointer any) {
	name, short, help := o.flag(), o.Tag.Get("short"), strings.ReplaceAll(o.Tag.Get("help"), "~", "`")
	switch p := pointer.(type) {
	case *string:
		set.StringVarP(p, name, short, *p, help)
	case *bool:
		set.BoolVarP(p, name, short, *p, help)
	case *int:
		set.IntVarP(p, name, short, *p, help)
	case **bool:
		set.VarPF(optionalBool{p}, name, short, help).NoOptDefVal = "true"
	case *time.Duration:
		set.DurationVarP(p, name, short, *p, help)
	case *Pairs:
		o.define(set, (*[]string)(p))
	case *[]Ignore:
		set.VarP(ignoreFlag{p}, name, short, help)
	case *[]string:
		if o.is(isCommaList) {
			set.StringSliceVarP(p, name, short, nil, help)
		} else {
			set.StringArrayVarP(p, name, short, nil, help)
		}
	}
}

// Has reports whether the command line gives a flag.
func (f *Flags) Has(flag string) bool { return f != nil && f.set.Changed(flag) }

// layer returns the flags that were given, with their paths passed through
// locate, and a list of those paths.
func (f *Flags) layer(locate func(string) string) (given *layer, paths []string, err error) {
	if f == nil {
		return &layer{}, nil, nil
	}
	given = &layer{Options: f.values}
	for _, o := range f.bound {
		if !f.set.Changed(o.flag()) {
			continue
		}
		value := o.in(&given.Options)
		// An unset variable in a script must not pass for a flag that was left out.
		if isEmpty(value) && o.group() != "Flux" {
			return nil, nil, errEmpty("--" + o.flag())
		}
		given.given = append(given.given, o)
		o.editPaths(value, func(path string) string {
			paths = append(paths, locate(path))
			return locate(path)
		})
	}
	return given, paths, nil
}

func isEmpty(value reflect.Value) bool {
	return (value.Kind() == reflect.String || value.Kind() == reflect.Slice) && value.Len() == 0
}

// optionalBool is a flag that tells false from not given.
type optionalBool struct{ value **bool }

func (b optionalBool) Set(text string) error {
	value, err := strconv.ParseBool(text)
	*b.value = &value
	return err
}
func (b optionalBool) String() string { return strconv.FormatBool(*b.value != nil && **b.value) }
func (optionalBool) Type() string     { return "bool" }
func (optionalBool) IsBoolFlag() bool { return true }

type ignoreFlag struct{ rules *[]Ignore }

func (f ignoreFlag) Set(text string) error {
	rule, err := parseIgnore(text)
	*f.rules = append(*f.rules, rule)
	return err
}
func (ignoreFlag) String() string { return "" }
func (ignoreFlag) Type() string   { return "rule" }

// parseIgnore reads KIND[/[NAMESPACE/]NAME][:PATH], or a PATH alone. Kinds
// start in upper case, and the top-level fields of objects never do.
func parseIgnore(text string) (Ignore, error) {
	if text != "" && text[0] >= 'a' && text[0] <= 'z' {
		return Ignore{Path: text}, nil
	}
	var rule Ignore
	object, path, _ := strings.Cut(text, ":")
	rule.Path = path
	switch parts := strings.Split(object, "/"); len(parts) {
	case 3:
		rule.Kind, rule.Namespace, rule.Name = parts[0], parts[1], parts[2]
	case 2:
		rule.Kind, rule.Name = parts[0], parts[1]
	case 1:
		rule.Kind = object
	default:
		rule = Ignore{}
	}
	if rule == (Ignore{}) {
		return rule, errors.New("write it as KIND[/NAME][:PATH], such as Deployment/web:spec.replicas")
	}
	return rule, nil
}

// String gives the rule as its flag would.
func (r Ignore) String() string {
	text := r.Kind
	if text == "" {
		text = "*"
	}
	if r.Namespace != "" {
		text += "/" + r.Namespace
		if r.Name == "" {
			text += "/*"
		}
	}
	if r.Name != "" {
		text += "/" + r.Name
	}
	if r.Path != "" {
		text += ":" + r.Path
	}
	return text
}

// Map returns the pairs by key.
func (p Pairs) Map() map[string]string {
	pairs := make(map[string]string, len(p))
	for _, pair := range p {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = value
	}
	return pairs
}

// Options returns the options of a command that has no targets, and so reads no config file. Paths are relative to dir.
func (f *Flags) Options(dir string) (Options, error) {
	options := BuiltIn()
	given, _, err := f.layer(from(dir))
	if err != nil {
		return options, err
	}
	given.onto(&options, true)
	err = options.check()
	return options, err
}
