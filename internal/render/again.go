package render

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
)

// again returns the objects of a second render. drafts are those of the first, and set holds them printed.
func (j *job) again(ctx context.Context, drafts []manifest.Draft, set manifest.Set) (manifest.Set, error) {
	summary := j.env.Summary()
	second, ok := []manifest.Draft(nil), false
	if !summary.Opaque && !j.ExpandHelmReleases && len(j.Substitute) == 0 {
		second, ok = swapVarying(drafts, summary.Varying)
	}
	if !ok {
		var err error
		if second, err = j.pass(ctx, j.env.Again()); err != nil {
			return nil, err
		}
	}
	printed := make(manifest.Set, len(second))
	for i, draft := range second {
		if i < len(drafts) && reflect.DeepEqual(draft.Fields, drafts[i].Fields) {
			printed[i] = set[i]
		} else {
			printed[i] = draft.Object()
		}
	}
	return printed, nil
}

// swap is a string that two renders of a chart's object have differently.
type swap struct {
	first, second string
	origin, kind  string
}

// minSwap is the shortest string that is not found in other text by chance.
const minSwap = 12

// swapVarying spares kustomize a second run. Where two renders of the charts
// differ in long strings only, and each of those has either come through whole
// or gone with its object, the second output is the first with the strings swapped.
func swapVarying(drafts []manifest.Draft, outputs []*helm.Output) ([]manifest.Draft, bool) {
	var swaps []swap
	for _, output := range outputs {
		first, second := helm.Drafts(output.Documents), helm.Drafts(output.Again)
		if len(first) != len(second) {
			return nil, false
		}
		for i, draft := range first {
			if !findSwaps(&swaps, swap{origin: draft.Origin, kind: draft.ID().Kind}, draft.Fields, second[i].Fields) {
				return nil, false
			}
		}
	}
	swapped := make([]manifest.Draft, len(drafts))
	arrived := make([]bool, len(swaps))
	for i, draft := range drafts {
		swapped[i] = draft.Clone()
		editStrings(swapped[i].Fields, func(text string) string {
			edited := text
			for n, s := range swaps {
				if strings.Contains(text, s.first) {
					edited = strings.ReplaceAll(edited, s.first, s.second)
					arrived[n] = arrived[n] || draft.Origin == s.origin
				}
			}
			return edited
		})
	}
	for n, s := range swaps {
		if !arrived[n] && slices.ContainsFunc(drafts, func(d manifest.Draft) bool { return d.Origin == s.origin && d.ID().Kind == s.kind }) {
			return nil, false
		}
	}
	return swapped, true
}

// findSwaps reports false if two values differ in anything but long strings.
func findSwaps(swaps *[]swap, s swap, first, second any) bool {
	switch first := first.(type) {
	case manifest.Map:
		second, ok := second.(manifest.Map)
		for key, child := range first {
			other, has := second[key]
			ok = ok && has && findSwaps(swaps, s, child, other)
		}
		return ok && len(first) == len(second)
	case []any:
		second, ok := second.([]any)
		for i := range first {
			ok = ok && i < len(second) && findSwaps(swaps, s, first[i], second[i])
		}
		return ok && len(first) == len(second)
	case string:
		if second, ok := second.(string); ok && first != second && len(first) >= minSwap {
			s.first, s.second = first, second
			*swaps = append(*swaps, s)
			return true
		}
	}
	return reflect.DeepEqual(first, second)
}

func editStrings(value any, edit func(string) string) any {
	switch value := value.(type) {
	case string:
		return edit(value)
	case manifest.Map:
		for key, child := range value {
			value[key] = editStrings(child, edit)
		}
	case []any:
		for i, item := range value {
			value[i] = editStrings(item, edit)
		}
	}
	return value
}
