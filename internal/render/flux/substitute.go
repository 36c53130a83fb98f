package flux

import (
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Variables holds the values for Flux's postBuild substitution.
type Variables map[string]string

// Substitute replaces ${VAR} as Flux does: in the printed text of each object,
// and only if there is a variable at all.
func (v Variables) Substitute(drafts []manifest.Draft) ([]manifest.Draft, manifest.Findings, error) {
	var findings manifest.Findings
	for i, draft := range drafts {
		if v.applyTo(draft) && secret.HasMetadata(draft.Fields) {
			findings = append(findings, manifest.NewFinding(manifest.SubstituteSkipped, manifest.SeverityWarning, "%s stays encrypted, so no variable in it is replaced", draft.ID()).
				About(draft.ID()).At(draft.Origin, draft.Line).WithFix("if it has none, annotate it with %ssubstitute: disabled", fluxPrefix))
			continue
		}
		var err error
		if drafts[i].Fields, err = v.substituteIn(draft); err != nil {
			return nil, nil, err
		}
	}
	return drafts, findings, nil
}

func (v Variables) applyTo(draft manifest.Draft) bool {
	return len(v) > 0 && !strings.EqualFold(fluxSetting(draft, "substitute"), "disabled")
}

func (v Variables) substituteIn(draft manifest.Draft) (manifest.Map, error) {
	if !v.applyTo(draft) {
		return draft.Fields, nil
	}
	text := string(manifest.Print(draft.Fields))
	replaced, err := envsubst.Eval(text, func(name string) (string, bool) {
		value, ok := v[name]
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
