package helm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
)

// slot is one generated value of a made-up chart.
type slot struct {
	secret, key, expression string
	// isLine puts the value in a line of a config file that it shares with others.
	isLine bool
}

func randomSlot(random *rand.Rand, number int) slot {
	expressions := []string{"randAlphaNum 12", "randAlphaNum 12", "randAlphaNum 16", "randAlphaNum 12 | sha256sum | trunc 16", "uuidv4", "print (randAlpha 6) (randAlpha 6)"}
	return slot{fmt.Sprint("s", random.IntN(4)), fmt.Sprint("k", number), expressions[random.IntN(len(expressions))], random.IntN(3) == 0}
}

// templatesOf spreads the Secrets over files at random. The order of the calls, and that of the keys and lines, is random too.
func templatesOf(random *rand.Rand, slots []slot) map[string]string {
	shuffled := func() []slot {
		random.Shuffle(len(slots), func(i, j int) { slots[i], slots[j] = slots[j], slots[i] })
		return slices.Clone(slots)
	}
	templates := map[string]string{}
	for _, number := range random.Perm(4) {
		name, file := fmt.Sprint("s", number), fmt.Sprintf("t%d.yaml", random.IntN(3))
		var calls, keys, lines string
		for _, s := range shuffled() {
			if s.secret == name {
				calls += fmt.Sprintf("{{ $%s := %s }}", s.key, s.expression) + strings.Repeat("{{ $unused := randAlphaNum 12 }}", random.IntN(2))
			}
		}
		for _, s := range shuffled() {
			if s.secret == name && s.isLine {
				lines += fmt.Sprintf("    %s = {{ $%[1]s }}\n", s.key)
			} else if s.secret == name {
				keys += fmt.Sprintf("  %s: {{ quote $%[1]s }}\n", s.key)
			}
		}
		templates[file] += fmt.Sprintf("%s\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData:\n%s  config: |\n    # Settings\n%s", calls, name, keys, lines)
	}
	// As in real charts, a checksum runs a template a second time.
	for file := range templates {
		if !strings.HasPrefix(file, "sum-") {
			templates["sum-"+file] = fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %q, annotations: {checksum: "{{ include "web/templates/%[1]s" . | sha256sum }}"}}}`, file)
		}
	}
	return templates
}

// valuesOf returns the value of each slot, by its key.
func valuesOf(rendered Rendered) map[string]string {
	values := map[string]string{}
	for _, draft := range Drafts(rendered.Documents) {
		for key, value := range manifest.GetMap(draft.Fields, "stringData") {
			values[key] = value.(string)
		}
		for line := range strings.Lines(values["config"]) {
			if key, value, ok := strings.Cut(line, " = "); ok {
				values[key] = value
			}
		}
		delete(values, "config")
	}
	return values
}

func TestNoKeptValueMoves(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			var slots []slot
			var last Rendered
			for step := range 5 {
				slots = slices.DeleteFunc(slots, func(slot) bool { return random.IntN(4) == 0 })
				for i := range 3 {
					slots = append(slots, randomSlot(random, step*10+i))
				}
				templates := templatesOf(random, slots)
				next, err := renderTemplates(t.Context(), t, templates, &Generated{Values: last.Generated, Fill: true})
				if err != nil {
					t.Fatal(err)
				}
				before, after := valuesOf(last), valuesOf(next)
				for key, value := range after {
					for oldKey, old := range before {
						// A new line may follow a removed one in its field, as a renamed key would.
						if _, isKept := after[oldKey]; isKept && (key == oldKey) != (value == old) {
							t.Fatalf("step %d: %s is %q, and %s was %q\n%v", step, key, value, oldKey, old, templates)
						}
					}
				}
				replayed, err := renderTemplates(t.Context(), t, templates, &Generated{Values: next.Generated})
				if err != nil || replayed.IsUnstable || len(after) != len(slots) || fmt.Sprint(valuesOf(replayed)) != fmt.Sprint(after) {
					t.Fatalf("step %d: the replay gives %v, want %v (%v)", step, valuesOf(replayed), after, err)
				}
				last = next
			}
		})
	}
}
