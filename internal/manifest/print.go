package manifest

import (
	"bytes"
	"fmt"

	yaml "go.yaml.in/yaml/v2"
)

// Print returns fields as kustomize prints them: keys sorted, no comments, no
// aliases, and quotes only where the meaning needs them.
func Print(fields Map) []byte {
	text, err := yaml.Marshal(fields)
	if err != nil {
		panic(fmt.Sprintf("a Map holds a value that YAML cannot: %v", err))
	}
	for _, schema := range Schemas(fields) {
		text = bytes.Replace(text, []byte(schemaKeyLine+" "+schema.Token()+"\n"), schema.printed, 1)
	}
	return text
}
