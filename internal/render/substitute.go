package render

import (
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/secret"
)

// substitute replaces ${VAR} as Flux's postBuild does: in the printed text of
// each object, and only if there is a variable at all.
func (j *job) substitute(e *env.Env, drafts []manifest.Draft) (_ []manifest.Draft, err error) {
	for i, draft := range drafts {
		if j.substitutes(draft) && secret.HasMetadata(draft.Fields) {
			e.Report(manifest.NewFinding(manifest.SubstituteSkipped, manifest.SeverityWarning, "%s stays encrypted, so no variable in it is replaced", draft.ID()).
				About(draft.ID()).At(draft.Origin, draft.Line).WithFix("if it has none, annotate it with %ssubstitute: disabled", fluxPrefix))
		} else if drafts[i].Fields, err = j.substituteIn(draft); err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

func (j *job) substitutes(draft manifest.Draft) bool {
	return len(j.Substitute) > 0 && !strings.EqualFold(fluxSetting(draft, "substitute"), "disabled")
}

func (j *job) substituteIn(draft manifest.Draft) (manifest.Map, error) {
	if !j.substitutes(draft) {
		return draft.Fields, nil
	}
	text, variables := string(manifest.Print(draft.Fields)), j.Substitute.Map()
	replaced, err := envsubst.Eval(text, func(name string) (string, bool) {
		value, ok := variables[name]
		return strings.ReplaceAll(value, "\n", ""), ok
	})
	if err != nil {
		return nil, fault.Errorf("%s (%s): %w", draft.ID(), draft.Origin, err).At(draft.Origin, draft.Line).
			WithFix("set it with --substitute, write $${…} to keep it, or annotate the object with %ssubstitute: disabled", fluxPrefix)
	}
	if replaced == text {
		return draft.Fields, nil
	}
	parsed, err := manifest.Parse("", []byte(replaced))
	if err != nil || len(parsed) != 1 {
		return nil, fault.Errorf("%s (%s): after substitution it is no longer one valid object", draft.ID(), draft.Origin).At(draft.Origin, draft.Line).
			WithFix("check the values of --substitute; they are put in as text, without quotes")
	}
	return parsed[0].Fields, nil
}
