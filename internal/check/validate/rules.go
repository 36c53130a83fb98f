package validate

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// rule checks each value of one Go type, wherever in an object it stands.
type rule struct {
	typ   reflect.Type
	check func(a at, pointer any)
}

func on[T any](check func(a at, value *T)) rule {
	return rule{reflect.TypeFor[T](), func(a at, pointer any) { check(a, pointer.(*T)) }}
}

var rules = sync.OnceValue(func() map[reflect.Type]rule {
	byType := map[reflect.Type]rule{}
	for _, r := range slices.Concat(
		metaRules(), podRules(), containerRules(), volumeRules(), schedulingRules(), workloadRules(), coreRules(),
		downwardRules(), limitRules(), serviceRules(), networkingRules(), rbacRules(), scalingRules(),
		admissionRules(), fluxRules(),
	) {
		byType[r.typ] = r
	}
	return byType
})

// applyRules checks a value, and all that it holds.
func (a at) applyRules(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			a.applyRules(v.Elem())
		}
	case reflect.Slice:
		for i := 0; v.Type().Elem().Kind() == reflect.Struct && i < v.Len(); i++ {
			a.item(i).applyRules(v.Index(i))
		}
	case reflect.Struct:
		if r, ok := rules()[v.Type()]; ok {
			r.check(a, v.Addr().Interface())
		}
		for f, value := range v.Fields() {
			// The API server ignores a status that is applied.
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && name != "status" && !isEmpty(value) {
				a.in(name).applyRules(value)
			}
		}
	}
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice:
		return v.IsNil()
	}
	return v.Kind() != reflect.Struct
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
