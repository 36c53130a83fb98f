package manifest

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// SchemaKey is the field of a CRD version that holds its schema.
const SchemaKey = "openAPIV3Schema"

// schemaTokenPrefix starts every Schema token.
const schemaTokenPrefix = "gitops-build-schema-"

// tokenSeed gives equal schemas equal tokens within a run. No token is ever output.
var tokenSeed = maphash.MakeSeed()

// Schema is the schema of one CRD version, already printed. Schemas are most
// of the bytes of real charts and are rarely edited, so a Draft may hold one
// in place of its fields, at spec.versions[].schema.openAPIV3Schema only.
type Schema struct {
	token   string
	printed []byte
}

// newSchema prints fields as a schema known by token.
func newSchema(token string, fields Map) *Schema {
	// Long lines fold by column, so the schema is printed at its true depth.
	text := Print(Map{"spec": Map{"versions": []any{Map{"schema": Map{SchemaKey: fields}}}}})
	_, printed, _ := bytes.Cut(text, []byte(SchemaKey+":"))
	return &Schema{token: token, printed: printed}
}

// schemaReader makes a Schema of a block that CutSchemas has cut out.
type schemaReader func(token string, block []byte) (*Schema, error)

func readSchema(token string, block []byte) (*Schema, error) {
	fields, err := decodeBlocks(block)
	if err != nil {
		return nil, err
	}
	return newSchema(token, fields), nil
}

// printedSchema is readSchema for a block of the output of Print.
func printedSchema(token string, block []byte) (*Schema, error) {
	return &Schema{token: token, printed: append([]byte("\n"), block...)}, nil
}

// open parses the schema.
func (s *Schema) open() *yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal(s.printed, &document); err != nil {
		panic("a schema does not hold the output of Print")
	}
	return document.Content[0]
}

// schemaHolders returns the mappings of a CRD that have a SchemaKey.
func schemaHolders(fields Map) []Map {
	if !IDOf(fields).IsCRD() {
		return nil
	}
	var holders []Map
	for _, version := range GetMaps(fields, "spec", "versions") {
		if holder := GetMap(version, "schema"); holder[SchemaKey] != nil {
			holders = append(holders, holder)
		}
	}
	return holders
}

// Schemas returns the printed schemas that fields holds.
func Schemas(fields Map) []*Schema {
	var schemas []*Schema
	for _, holder := range schemaHolders(fields) {
		if schema, ok := holder[SchemaKey].(*Schema); ok {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}

// CutSchemas returns d with each block under a SchemaKey replaced by a token,
// and the blocks by token. It goes by indentation alone: the caller must check
// that the rest parses, with every token in its place in a CRD, and that each block
// parses as a mapping. Line numbers after a cut are lost.
func (d Document) CutSchemas() (Document, map[string][]byte) {
	if !bytes.Contains(d.Text, []byte(SchemaKey+":")) {
		return d, nil
	}
	blocks := map[string][]byte{}
	var rest []byte
	for text := d.Text; len(text) > 0; {
		line := firstLine(text)
		text = text[len(line):]
		size := 0
		if string(bytes.TrimSpace(line)) == SchemaKey+":" {
			size = blockSize(text, indentOf(line))
		}
		if size == 0 {
			rest = append(rest, line...)
			continue
		}
		token := fmt.Sprintf("%s%016x", schemaTokenPrefix, maphash.Bytes(tokenSeed, text[:size]))
		blocks[token] = text[:size]
		rest = append(rest, strings.Repeat(" ", indentOf(line))+SchemaKey+": "+token+"\n"...)
		text = text[size:]
	}
	// An alias may mean an anchor that was cut away.
	if bytes.Contains(rest, []byte(" *")) {
		return d, nil
	}
	d.Text = rest
	return d, blocks
}

// blockSize returns the length of the lines that are nested deeper than
// indent, or 0 if they hold nothing.
func blockSize(text []byte, indent int) int {
	size, hasContent := 0, false
	for line := range bytes.Lines(text) {
		depth := indentOf(line)
		if depth < len(line) && line[depth] != '\n' && line[depth] != '\r' && line[depth] != '#' {
			if depth <= indent {
				break
			}
			hasContent = true
		}
		size += len(line)
	}
	if !hasContent {
		return 0
	}
	return size
}

func firstLine(text []byte) []byte {
	if i := bytes.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1]
	}
	return text
}

func indentOf(line []byte) int {
	n := 0
	for n < len(line) && line[n] == ' ' {
		n++
	}
	return n
}

// holdsToken reports whether a Schema's token is left anywhere in value as text.
func holdsToken(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, schemaTokenPrefix)
	case []any:
		return slices.ContainsFunc(value, holdsToken)
	case Map:
		for _, child := range value {
			if holdsToken(child) {
				return true
			}
		}
	}
	return false
}

// reachesSchema reports whether a path, in any of kustomize's notations, leads
// to a CRD's schema, into it, or to something that holds it.
func reachesSchema(path string) bool {
	steps := strings.FieldsFunc(path, func(c rune) bool { return strings.ContainsRune("/.[]", c) })
	for i, want := range []string{"spec", "versions"} {
		if i < len(steps) && steps[i] != want && steps[i] != "*" {
			return false
		}
	}
	// After the version's index or name may come a field beside its schema.
	return len(steps) < 4 || slices.Contains(steps, "schema")
}

// String returns the schema as YAML, so that it can be searched without being parsed.
func (s *Schema) String() string { return string(s.printed) }
