package flux

import (
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Variables holds the values for Flux's postBuild substitution.
type Variables map[string]string

// Substitute replaces ${VAR} as Flux does: in the printed text of each object,
// and only if there is a variable at all.
func (v Variables) Substitute(drafts []manifest.Draft) ([]manifest.Draft, finding.List, error) {
	var findings finding.List
	for i, draft := range drafts {
		if v.applyTo(draft) && secret.HasMetadata(draft.Fields) {
			findings = append(findings, finding.New(finding.SubstituteSkipped,
				"%s stays encrypted, so no variable in it is replaced", draft.ID()).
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

func (v Variables) applyTo(draft manifest.Draft) bool { return len(v) > 0 && !isSubstitutionOff(draft) }

func isSubstitutionOff(draft manifest.Draft) bool {
	// Unlike its other settings, Flux takes this one only in lower case.
	const key = fluxPrefix + "substitute"
	return draft.Annotation(key) == "disabled" || manifest.GetString(draft.Fields, "metadata", "labels", key) == "disabled"
}

func (v Variables) substituteIn(draft manifest.Draft) (manifest.Map, error) {
	if !v.applyTo(draft) || !hasDollar(draft.Fields) {
		return draft.Fields, nil
	}
	replaced, err := v.evaluate(string(manifest.Print(draft.Fields)))
	if err != nil {
		return nil, errSubstitution(draft, err)
	}
	return parseSubstituted(draft, replaced)
}

// evaluate fails on a variable that has neither a value nor a default.
func (v Variables) evaluate(text string) (string, error) {
	return envsubst.Eval(text, func(name string) (string, bool) {
		value, ok := v[name]
		return strings.ReplaceAll(value, "\n", ""), ok
	})
}

func errSubstitution(draft manifest.Draft, err error) error {
	return fault.Errorf("%s (%s): %w", draft.ID(), draft.Origin, err).At(draft.Origin, draft.Line).
		WithFix("set it with --substitute, write $${…} to keep it, or annotate the object with %ssubstitute: disabled", fluxPrefix)
}

func parseSubstituted(draft manifest.Draft, text string) (manifest.Map, error) {
	parsed, err := manifest.ParseEdited(text)
	if err != nil || len(parsed) != 1 {
		return nil, fault.Errorf("%s (%s): after substitution it is no longer one valid object", draft.ID(), draft.Origin).At(draft.Origin, draft.Line).
			WithFix("check the values of its variables; they are put in as text, without quotes")
	}
	return parsed[0].Fields, nil
}
