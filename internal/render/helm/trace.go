package helm

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"gitops-build/internal/render/generated"
)

// copyingFunctions need no tracing: they only select, arrange or repeat their arguments, and a secret is
// found wherever it is copied to. Each function that is not listed here is traced, unless it returns a bool.
var copyingFunctions = strings.Fields(`
	default coalesce ternary fail repeat kindOf typeOf deepCopy mustDeepCopy
	dict get set unset dig pluck pick omit keys values merge mustMerge mergeOverwrite mustMergeOverwrite
	list tuple first mustFirst last mustLast rest mustRest initial mustInitial slice mustSlice chunk mustChunk
	append mustAppend push mustPush prepend mustPrepend concat reverse mustReverse sortAlpha
	uniq mustUniq without mustWithout compact mustCompact`)

// withheldFunctions are sprig's, but Helm does not give them to templates.
var withheldFunctions = []string{"env", "expandenv", "getHostByName"}

var hashFunctions = []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum"}

// computingFunctions holds each function that may make new text from a secret.
var computingFunctions = func() template.FuncMap {
	functions := template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
	for name, function := range sprigFunctions {
		isPredicate := reflect.TypeOf(function).Out(0).Kind() == reflect.Bool
		if !isPredicate && !slices.Contains(slices.Concat(copyingFunctions, withheldFunctions, volatileFunctions), name) {
			functions[name] = function
		}
	}
	for _, name := range slices.Concat(helmFunctions, helm4Functions) {
		functions[name] = borrow(name)
	}
	return functions
}()

// mayUseSecrets reports whether a template can come by a secret. A release that cannot is not traced.
func (j *job) mayUseSecrets() bool {
	return !j.vault.Alters() && (len(j.cluster) > 0 || j.generated != nil || j.vault.Holds([]any{j.Values, j.Defaults, j.Name, j.Namespace}))
}

// traceFunctions makes the functions tell the vault what they compute.
func (j *job) traceFunctions(functions template.FuncMap) {
	for name, function := range computingFunctions {
		if replacement, isReplaced := functions[name]; isReplaced {
			function = replacement
		}
		functions[name] = j.traced(name, reflect.ValueOf(function))
	}
}

// traced returns a function with the same signature, so that the engine converts arguments alike.
func (j *job) traced(name string, function reflect.Value) any {
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	again := func(input any) (result any) {
		// A function that panics on other input gives nil, and so all of its true result counts as secret.
		defer func() { _ = recover() }()
		return resultOrNil(call(argumentsFor(function.Type(), input.([]any))))
	}
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		results := call(arguments)
		input, result := inputOf(arguments), resultOrNil(results)
		switch {
		case slices.Contains(hashFunctions, name):
			j.vault.FollowHash(input, result.(string))
		case name == "buildCustomCert":
			// It refuses an altered key, and its certificate need not be secret.
			for _, encoded := range input {
				j.vault.FollowWhole(encoded, decodeOrKeep(encoded.(string)))
			}
		default:
			j.vault.Follow(input, result, again)
		}
		return results
	}).Interface()
}

func inputOf(arguments []reflect.Value) []any {
	input := make([]any, len(arguments))
	for i, argument := range arguments {
		input[i] = argument.Interface()
	}
	return input
}

func argumentsFor(signature reflect.Type, input []any) []reflect.Value {
	arguments := make([]reflect.Value, len(input))
	for i, argument := range input {
		arguments[i] = reflect.Zero(signature.In(i))
		if argument != nil {
			arguments[i] = reflect.ValueOf(argument)
		}
	}
	return arguments
}

func resultOrNil(results []reflect.Value) any {
	if len(results) > 1 && !results[1].IsNil() {
		return nil
	}
	return results[0].Interface()
}

// traceAnswer tells the vault the answer to a volatile call, which cannot be repeated with other arguments.
// A certificate is public, whichever key has signed it.
func (j *job) traceAnswer(c call, answer generated.Answer) {
	input := inputOf(c.arguments)
	j.vault.NoteRandom(answer.Certificate)
	switch {
	case c.function == "bcrypt":
		j.vault.FollowHash(input, answer.Text)
	case c.function == "htpasswd":
		_, hash, _ := strings.Cut(answer.Text, ":")
		j.vault.FollowHash(input[1], hash)
	case c.function == "shuffle" || c.function == "encryptAES":
		j.vault.FollowWhole(input, answer.Text)
	case strings.HasSuffix(c.function, "WithKey"):
		j.vault.FollowWhole(input[len(input)-1], answer.Text)
	default:
		j.vault.NoteRandom(answer.Text)
	}
}

// acceptAlteredSecrets lets a chart render with altered secrets as it does with the true ones: its
// checks never fail, and its conditions see the true value. Neither can put a secret in the output.
func (j *job) acceptAlteredSecrets(functions template.FuncMap) {
	functions["fail"] = func(string) string { return "" }
	functions["required"] = func(_ string, value any) any { return value }
	for _, name := range []string{"contains", "hasPrefix", "hasSuffix", "regexMatch"} {
		test := sprigFunctions[name].(func(string, string) bool)
		functions[name] = func(a, b string) bool { return test(j.vault.Unaltered(a), j.vault.Unaltered(b)) }
	}
}
