package render

import (
	"bytes"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// substitute replaces ${VAR} as Flux's postBuild does: in the printed text of
// each object, and only if there is a variable at all.
func substitute(drafts []manifest.Draft, pairs config.Pairs) ([]manifest.Draft, error) {
	if len(pairs) == 0 {
		return drafts, nil
	}
	variables := pairs.Map()
	lookUp := func(name string) (string, bool) {
		value, ok := variables[name]
		return strings.ReplaceAll(value, "\n", ""), ok
	}
	for i, draft := range drafts {
		text := manifest.Print(draft.Fields)
		if !bytes.Contains(text, []byte("$")) || strings.EqualFold(fluxSetting(draft, "substitute"), "disabled") || secret.HasMetadata(draft.Fields) {
			continue
		}
		failed := func(format string, args ...any) *fault.Error {
			return fault.Errorf("%s (%s): "+format, append([]any{draft.ID(), draft.Origin}, args...)...).At(draft.Origin, draft.Line)
		}
		replaced, err := envsubst.Eval(string(text), lookUp)
		if err != nil {
			return nil, failed("%w", err).WithFix("set it with --substitute, write $${…} to keep it, or annotate the object with %ssubstitute: disabled", fluxPrefix)
		}
		if replaced == string(text) {
			continue
		}
		parsed, err := manifest.Parse("", []byte(replaced))
		if err != nil || len(parsed) != 1 {
			return nil, failed("after substitution it is no longer one valid object").WithFix("check the values of --substitute; they are put in as text, without quotes")
		}
		drafts[i].Fields = parsed[0].Fields
	}
	return drafts, nil
}
