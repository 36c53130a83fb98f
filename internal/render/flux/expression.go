package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"gitops-build/internal/manifest"
)

// replaceExpressions edits each ${…} that is not inside another. A doubled $ escapes one.
func replaceExpressions(text string, edit func(expression string) string) string {
	var edited strings.Builder
	done, start, depth := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch {
		case depth == 0 && strings.HasPrefix(text[i:], "$$"):
			i++
		case strings.HasPrefix(text[i:], "${"):
			if depth == 0 {
				start = i
			}
			depth++
		case depth > 0 && text[i] == '}':
			if depth--; depth == 0 {
				edited.WriteString(text[done:start] + edit(text[start:i+1]))
				done = i + 1
			}
		}
	}
	return edited.String() + text[done:]
}

// variablesIn returns the variables that an expression reads.
func variablesIn(expression string) []string {
	var names []string
	// An expression that is not valid fails again as part of its object.
	_, _ = envsubst.Eval(expression, func(name string) (string, bool) {
		names = append(names, name)
		return "", true
	})
	return names
}

// hasDollar spares most objects from being printed and parsed again.
func hasDollar(value any) bool {
	switch value := value.(type) {
	case manifest.Map:
		for key, child := range value {
			if hasDollar(key) || hasDollar(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasDollar)
	case string:
		return strings.Contains(value, "${") || strings.Contains(value, "$$")
	case fmt.Stringer:
		return hasDollar(value.String())
	}
	return false
}
