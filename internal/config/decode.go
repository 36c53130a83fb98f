package config

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// decoder fills structs from YAML by their key tags. Unlike the YAML library's,
// it keeps a scalar as it is written (1.30 is not 1.3), resolves paths, and
// says which key was probably meant.
type decoder struct {
	// name is the file as messages give it, and dir its directory.
	name, dir string
}

// parse returns the one document of a file, or nil if it is empty.
func (d decoder) parse(data []byte) (*yaml.Node, error) {
	doc := manifest.Document{File: d.name, Line: 1, Text: manifest.UTF8(data)}
	values, err := doc.Decode()
	switch {
	case err != nil || len(values) == 0:
		return nil, err
	case len(values) > 1:
		return nil, fault.Errorf("%s has more than one YAML document", d.name).At(d.name, 0).WithFix("merge them")
	}
	if err := cmp.Or(doc.CheckNoBreakSpaces(), doc.CheckDuplicateKeys()); err != nil {
		return nil, err
	}
	for stream := yaml.NewDecoder(bytes.NewReader(doc.Text)); ; {
		var root yaml.Node
		if err := stream.Decode(&root); err != nil {
			return nil, doc.SyntaxError(err)
		}
		if root.Content[0].Tag != "!!null" {
			return root.Content[0], nil
		}
	}
}

func (d decoder) errorf(node *yaml.Node, format string, args ...any) *fault.Error {
	return fault.Errorf("%s:%d: %s", d.name, node.Line, fmt.Sprintf(format, args...)).At(d.name, node.Line)
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries returns a mapping's keys and values, those of merge keys first so
// that its own win.
func entries(node *yaml.Node) [][2]*yaml.Node {
	var merged, own [][2]*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		value := resolved(pair[1])
		switch {
		case pair[0].Tag != "!!merge":
			own = append(own, [2]*yaml.Node{resolved(pair[0]), value})
		case value.Kind == yaml.MappingNode:
			merged = append(merged, entries(value)...)
		default:
			for _, item := range slices.Backward(value.Content) {
				merged = append(merged, entries(resolved(item))...)
			}
		}
	}
	return append(merged, own...)
}

// fields decodes a mapping into a struct, and returns the options that it gave.
func (d decoder) fields(node *yaml.Node, what string, into reflect.Value) ([]option, error) {
	if node.Kind != yaml.MappingNode {
		return nil, d.errorf(node, "%s is not a mapping", what).WithFix("write it as key: value lines")
	}
	options := optionsOf(into.Type())
	var given []option
	for _, entry := range entries(node) {
		key, value := entry[0], entry[1]
		i := slices.IndexFunc(options, func(o option) bool { return slices.Contains(o.keys(), key.Value) })
		if i < 0 {
			return nil, d.errorf(key, "unknown key %q", key.Value).WithFix("did you mean %q?", nearestKey(key.Value, options))
		}
		// A key that is left blank is as if it were not there.
		if manifest.IsNull(resolved(value)) {
			continue
		}
		field := into.FieldByIndex(options[i].Index)
		if err := d.value(value, key.Value, field); err != nil {
			return nil, err
		}
		options[i].editPaths(field, from(d.dir))
		given = append(given, options[i])
	}
	return given, nil
}

func nearestKey(key string, options []option) string {
	keys := make([]string, len(options))
	for i, o := range options {
		keys[i] = o.key()
	}
	return nearest(key, keys)
}

func nearest(word string, known []string) string {
	match, _ := fault.Nearest(word, known) // The nearest is worth a hint even if it is far.
	return match
}

// selfDecoder is a type that is more than its fields.
type selfDecoder interface {
	decode(d decoder, node *yaml.Node, what string) error
}

func (d decoder) value(node *yaml.Node, what string, into reflect.Value) error {
	into.SetZero()
	if node = resolved(node); node.Tag == "!!null" {
		return nil
	}
	if self, ok := into.Addr().Interface().(selfDecoder); ok {
		return self.decode(d, node, what)
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(node, what, into.Elem())
	case reflect.Struct:
		_, err := d.fields(node, what, into)
		return err
	case reflect.Slice:
		return d.list(node, what, into)
	default:
		return d.scalar(node, what, into)
	}
}

// list also takes one string in place of a list of them.
func (d decoder) list(node *yaml.Node, what string, into reflect.Value) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode && into.Type().Elem().Kind() == reflect.String {
		items = []*yaml.Node{node}
	} else if node.Kind != yaml.SequenceNode {
		return d.errorf(node, "%s is not a list", what).WithFix("start each item with a dash")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if resolved(item).Tag == "!!null" {
			return d.errorf(item, "an item of %s is empty", what).WithFix("fill it in, or remove it")
		}
		if err := d.value(item, "an item of "+what, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) scalar(node *yaml.Node, what string, into reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return d.errorf(node, "%s is not a single value", what).WithFix("give one value; text that starts with { or [ needs quotes")
	}
	var err error
	wanted := ""
	switch p := into.Addr().Interface().(type) {
	case *string:
		*p = node.Value
	case *bool:
		wanted, err = "true or false", node.Decode(p)
	case *int:
		wanted = "a whole number"
		*p, err = strconv.Atoi(node.Value)
	case *time.Duration:
		wanted = "a duration, such as 90s or 5m"
		*p, err = time.ParseDuration(node.Value)
	}
	if err != nil {
		return d.errorf(node, "%s cannot be %q", what, node.Value).WithFix("give %s", wanted)
	}
	return nil
}

func (p *Pairs) decode(d decoder, node *yaml.Node, what string) error {
	if node.Kind != yaml.MappingNode {
		return d.list(node, what, reflect.ValueOf((*[]string)(p)).Elem())
	}
	for _, entry := range entries(node) {
		var value string
		if err := d.value(entry[1], entry[0].Value, reflect.ValueOf(&value).Elem()); err != nil {
			return err
		}
		*p = append(*p, entry[0].Value+"="+value)
	}
	return nil
}

func (r *Ignore) decode(d decoder, node *yaml.Node, what string) (err error) {
	if node.Kind == yaml.ScalarNode {
		*r, _ = parseIgnore(node.Value) // A rule that is not understood is empty.
	} else {
		_, err = d.fields(node, what, reflect.ValueOf(r).Elem())
	}
	if err == nil && *r == (Ignore{}) {
		return d.errorf(node, "this rule would hide every change").WithFix("give a kind, a name or a path")
	}
	return err
}

func (p *PostRenderer) decode(d decoder, node *yaml.Node, what string) error {
	if _, err := d.fields(node, what, reflect.ValueOf(p).Elem()); err != nil {
		return err
	}
	if (p.Kustomize == nil) == (p.Exec == nil) || p.Exec != nil && p.Exec.Command == "" {
		return d.errorf(node, "a post-renderer needs either kustomize or exec.command").WithFix("give one of them in each item")
	}
	if p.Exec != nil {
		p.Exec.Dir = d.dir
	}
	return nil
}

func (p *Patch) decode(d decoder, node *yaml.Node, what string) error {
	_, err := d.fields(node, what, reflect.ValueOf(p).Elem())
	if err == nil && (p.Patch == "") == (p.Path == "") {
		return d.errorf(node, "a patch needs either patch or path").WithFix("give one of them")
	}
	return err
}
