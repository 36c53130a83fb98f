package helm

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"gitops-build/internal/render/generated"
)

// recorder stands in for the template functions that depend on chance, the clock, the
// order of a map or the cluster, during one run of a release's templates.
type recorder struct {
	// answer gives the answer to each volatile call.
	answer func(call) (generated.Answer, error)
	// reverseMaps lists keys and values from Z to A, and not from A to Z.
	reverseMaps bool

	scopes   scopes
	budget   budget
	ordinals map[callID]int

	calls  []callID
	hashes []hashing
	// unsorted holds the first item of each list that has a map's order, until the template sorts it.
	unsorted     map[*string]bool
	listedValues bool
	// printedAddress is true once a template has printed a pointer.
	printedAddress bool
	// missingAPIs lists the checks of .Capabilities.APIVersions that came back false.
	missingAPIs []string
	lookups     lookups
}

// hashing is one call of a hash function.
type hashing struct{ input, sum string }

func newRecorder(answer func(call) (generated.Answer, error)) *recorder {
	return &recorder{answer: answer, ordinals: map[callID]int{}, unsorted: map[*string]bool{}}
}

// usedMapOrder reports whether the output may depend on the order of a map.
func (r *recorder) usedMapOrder() bool { return len(r.unsorted) > 0 || r.listedValues }

// functions returns the functions that replace Helm's.
func (r *recorder) functions() template.FuncMap {
	functions := r.budget.functions()
	for _, name := range volatileFunctions {
		functions[name] = r.intercept(name)
	}
	r.addDateFunctions(functions)
	functions["keys"], functions["values"], functions["sortAlpha"] = r.keys, r.values, r.sortAlpha
	// A hash or an encoding would hide an address from the search of the output.
	for _, name := range append([]string{"b64enc", "b32enc"}, hashFunctions...) {
		functions[name] = func(text string) string {
			r.findAddress(text)
			result := sprigFunctions[name].(func(string) string)(text)
			if len(r.calls) > 0 && slices.Contains(hashFunctions, name) {
				r.hashes = append(r.hashes, hashing{input: text, sum: result})
			}
			return result
		}
	}
	return functions
}

// intercept returns a function with the signature of sprig's, so that the engine converts arguments as it does for that.
func (r *recorder) intercept(name string) any {
	signature := reflect.TypeOf(sprigFunctions[name])
	return reflect.MakeFunc(signature, func(arguments []reflect.Value) []reflect.Value {
		if strings.HasPrefix(name, "rand") && name != "randInt" {
			r.budget.spendBytes(int(arguments[0].Int()), 1)
		}
		first := callID{template: r.scopes.currentTemplate(), function: name}
		id := first
		id.ordinal = r.ordinals[first]
		r.ordinals[first]++
		r.calls = append(r.calls, id)

		var result reflect.Value
		answer, err := r.answer(call{id, arguments})
		if err == nil {
			result, err = resultOf(answer, signature.Out(0))
		}
		if err != nil {
			panic(err) // The engine makes a function's panic its error. Not all of these functions can return one.
		}
		return []reflect.Value{result, reflect.Zero(reflect.TypeFor[error]())}[:signature.NumOut()]
	}).Interface()
}

// addDateFunctions makes the functions that read the clock on their own ask now.
func (r *recorder) addDateFunctions(functions template.FuncMap) {
	now := functions["now"].(func() time.Time)
	// Sprig takes the clock for any argument that is neither a time nor an integer.
	timeOf := func(date any) time.Time {
		switch date := date.(type) {
		case time.Time:
			return date
		case *time.Time:
			return *date
		case int, int32, int64:
			return time.Unix(reflect.ValueOf(date).Int(), 0)
		}
		return now()
	}
	inZone := func(layout string, date any, zone string) string {
		return sprigFunctions["dateInZone"].(func(string, any, string) string)(layout, timeOf(date), zone)
	}
	functions["dateInZone"], functions["date_in_zone"] = inZone, inZone
	functions["date"] = func(layout string, date any) string { return inZone(layout, date, "Local") }
	functions["htmlDate"] = func(date any) string { return inZone(time.DateOnly, date, "Local") }
	functions["htmlDateInZone"] = func(date any, zone string) string { return inZone(time.DateOnly, date, zone) }
	functions["ago"] = func(date any) string {
		then := timeOf(date)
		return now().Sub(then).Round(time.Second).String()
	}
	functions["durationRound"] = func(duration any) string {
		if then, ok := duration.(time.Time); ok {
			duration = int64(now().Sub(then))
		}
		return sprigFunctions["durationRound"].(func(any) string)(duration)
	}
}

func (r *recorder) orderedKeys(dict map[string]any) []string {
	keys := slices.Sorted(maps.Keys(dict))
	if r.reverseMaps {
		slices.Reverse(keys)
	}
	return keys
}

func (r *recorder) keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, r.orderedKeys(dict)...)
	}
	if len(keys) > 1 {
		r.unsorted[&keys[0]] = true
	}
	return keys
}

func (r *recorder) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range r.orderedKeys(dict) {
		values = append(values, dict[key])
	}
	r.listedValues = r.listedValues || len(values) > 1
	return values
}

func (r *recorder) sortAlpha(list any) []string {
	if keys, ok := list.([]string); ok && len(keys) > 0 {
		delete(r.unsorted, &keys[0])
	}
	return sprigFunctions["sortAlpha"].(func(any) []string)(list)
}

// address is how Go prints a pointer, such as .Capabilities within the top-level object.
var address = regexp.MustCompile(`0x[0-9a-f]{10}`)

func (r *recorder) findAddress(text string) {
	r.printedAddress = r.printedAddress || address.MatchString(text)
}
