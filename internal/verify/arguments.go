package verify

import (
	"fmt"
	"regexp"
	"strings"

	"gitops-build/internal/manifest"
)

var flag = regexp.MustCompile(`^(--?[a-zA-Z][\w.-]*)(=|$)`)

// argumentKey is equal for the same argument on two sides. Flags have no order among themselves, but
// they have one with the other arguments, and the repeats of one flag have one too.
type argumentKey struct {
	// after counts the arguments before it that are no flags. flag is "" for one of those.
	after, repeat int
	flag          string
}

func argumentKeys(arguments []any) []argumentKey {
	keys, repeats := make([]argumentKey, len(arguments)), map[argumentKey]int{}
	after, areFlagsOver := 0, false
	for i, argument := range arguments {
		match := flag.FindStringSubmatch(fmt.Sprint(argument))
		// A flag without = may take the next argument as its value.
		mayTakeNext := match != nil && match[2] == "" && i+1 < len(arguments) && !flag.MatchString(fmt.Sprint(arguments[i+1]))
		if keys[i].after = after; match == nil || mayTakeNext || areFlagsOver {
			after, areFlagsOver = after+1, areFlagsOver || argument == "--"
			continue
		}
		// These spellings mean one flag to many programs.
		name := strings.TrimPrefix(strings.TrimLeft(strings.ReplaceAll(match[1], "_", "-"), "-"), "no-")
		key := argumentKey{after: after, flag: "--" + name}
		keys[i].flag, keys[i].repeat = key.flag, repeats[key]
		repeats[key]++
	}
	return keys
}

// arguments compares two command lines.
func (d *differ) arguments(path manifest.Path, from, to []any) {
	fromKeys, toKeys := argumentKeys(from), argumentKeys(to)
	step := func(key argumentKey, i int) manifest.Path {
		if key.flag == "" {
			return append(path, manifest.Index(i))
		}
		return append(path, manifest.Step{Key: key.flag, IsItem: true, Index: i})
	}
	left := map[argumentKey]any{}
	for j, key := range fromKeys {
		left[key] = from[j]
	}
	for i, key := range toKeys {
		old, isKept := left[key]
		if delete(left, key); !isKept {
			old = absent{}
		}
		d.value(step(key, i), place{}, old, to[i])
	}
	for j, key := range fromKeys {
		if _, isGone := left[key]; isGone {
			d.add(step(key, j), from[j], absent{})
		}
	}
}
