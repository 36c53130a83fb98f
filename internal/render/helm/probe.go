package helm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
)

// probe renders one release with other values, to see whether its output changes. It is not safe for concurrent use.
type probe struct {
	release job
	// answers gives each call that is left to chance the same answer in every render, as long as its arguments stay.
	answers  map[string]generated.Answer
	baseline string
}

func newProbe(release job) *probe {
	release.SkipSchema = true
	return &probe{release: release, answers: map[string]generated.Answer{}}
}

// hasEffect reports whether the output changes if a value is altered, or if it is left out. A failure is an effect.
func (p *probe) hasEffect(ctx context.Context, keys []string) bool {
	if p.baseline == "" {
		p.baseline = p.render(ctx, p.release.Values)
	}
	last := keys[len(keys)-1]
	values := manifest.Clone(p.release.Values)
	parent := manifest.GetMap(values, keys[:len(keys)-1]...)
	parent[last] = altered(parent[last])
	if p.baseline == "" || p.render(ctx, values) != p.baseline {
		return true
	}
	delete(parent, last)
	return p.render(ctx, values) != p.baseline
}

func altered(value any) any {
	const other = "altered"
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case int64:
		return value + 1
	case []any:
		if len(value) > 0 {
			return []any{}
		}
		return []any{other}
	case manifest.Map:
		return manifest.Map{other: other}
	}
	return fmt.Sprint(value, other)
}

// render returns a digest of all that a render gives or asks for, or "" if it fails.
func (p *probe) render(ctx context.Context, values manifest.Map) string {
	j := p.release
	j.Values = values
	if j.prepare(ctx) != nil {
		return ""
	}
	seen := newRecorder(p.answer)
	files, err := j.execute(ctx, seen)
	if err != nil {
		return ""
	}
	digest := sha256.New()
	fmt.Fprint(digest, seen.missingAPIs, seen.lookups.missing)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(digest, "%s %d %s", name, len(files[name]), files[name])
	}
	for _, crd := range j.chart.CRDObjects() {
		fmt.Fprint(digest, crd.Filename)
	}
	return string(digest.Sum(nil))
}

func (p *probe) answer(c call) (generated.Answer, error) {
	key := fmt.Sprint(c.callID, c.digest())
	answer, isKnown := p.answers[key]
	if isKnown {
		return answer, nil
	}
	answer, err := c.unlike(generated.Answer{})
	if err == nil {
		p.answers[key] = answer
	}
	return answer, err
}
