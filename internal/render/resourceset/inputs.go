package resourceset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Provider is a ResourceSetInputProvider, and the sets of inputs that it exports.
type Provider struct {
	ID     manifest.ID
	Inputs []manifest.Map
}

// maxPermutations is the operator's limit.
const maxPermutations = 10_000

// combine returns the sets of inputs to render with. It is one that is nil if the ResourceSet asks for none.
func combine(resourceSet manifest.Map, providers []Provider) ([]manifest.Map, error) {
	spec := manifest.GetMap(resourceSet, "spec")
	if inline := manifest.GetMaps(spec, "inputs"); len(inline) > 0 {
		providers = append([]Provider{{manifest.IDOf(resourceSet), inline}}, providers...)
	} else if len(manifest.GetList(spec, "inputsFrom")) == 0 {
		return []manifest.Map{nil}, nil
	}
	var sets [][]manifest.Map
	for _, provider := range providers {
		own, err := provider.sets()
		if err != nil {
			return nil, err
		}
		sets = append(sets, own)
	}
	switch strategy := manifest.GetMap(spec, "inputStrategy"); cmp.Or(manifest.GetString(strategy, "name"), "Flatten") {
	case "Flatten":
		return slices.Concat(sets...), nil
	case "Permute":
		return permute(providers, sets, strategy["includeEmptyProviders"] == true)
	}
	return nil, fault.Errorf("its inputStrategy is not known").WithFix("use Flatten or Permute")
}

// sets returns the inputs as templates see them: as JSON, so that each number is a float, and with their provider.
func (p Provider) sets() ([]manifest.Map, error) {
	var sets []manifest.Map
	data, err := json.Marshal(p.Inputs)
	if err = cmp.Or(err, json.Unmarshal(data, &sets)); err != nil {
		return nil, fault.Errorf("the inputs of %s are not JSON: %w", p.ID, err).WithFix("correct them")
	}
	for _, set := range sets {
		set["provider"] = manifest.Map{
			"apiVersion": manifest.OperatorGroup + "/v1", "kind": p.ID.Kind,
			"name": p.ID.Name, "namespace": p.ID.Namespace,
		}
	}
	return sets, nil
}

// permute returns each way to take one set of each provider.
func permute(providers []Provider, sets [][]manifest.Map, includesEmpty bool) ([]manifest.Map, error) {
	product := []manifest.Map{{"id": ""}}
	for i, provider := range providers {
		if len(sets[i]) == 0 && !includesEmpty {
			continue
		}
		if len(product)*len(sets[i]) > maxPermutations {
			return nil, fault.Errorf("its inputs have more than the limit of %d permutations", maxPermutations).
				WithFix("filter the providers, or split the ResourceSet")
		}
		key := Key(provider.ID.Name)
		var longer []manifest.Map
		for _, partial := range product {
			for index, set := range sets[i] {
				choice := maps.Clone(partial)
				choice[key] = set
				choice["id"] = fmt.Sprintf("%s/%s=%d", partial["id"], key, index)
				longer = append(longer, choice)
			}
		}
		product = longer
	}
	// If every provider is empty, there is nothing to render.
	product = slices.DeleteFunc(product, func(choice manifest.Map) bool { return len(choice) == 1 })
	for _, choice := range product {
		choice["id"] = Checksum(strings.TrimPrefix(manifest.GetString(choice, "id"), "/"))
	}
	return product, nil
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// Key returns the form of an object's name that a template can use as a field.
func Key(name string) string {
	return strings.Trim(notInKey.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

// Checksum returns the id that the operator derives from a text.
func Checksum(text string) string {
	return strconv.FormatUint(uint64(adler32.Checksum([]byte(text))), 10)
}
