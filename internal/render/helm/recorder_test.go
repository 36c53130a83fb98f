package helm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/Masterminds/sprig/v3"

	"gitops-build/internal/manifest"
)

func TestVolatileFunctionsAreAllReplaced(t *testing.T) {
	if len(sprigFunctions) != 211 {
		t.Errorf("sprig now has %d functions; check whether a new one is volatile", len(sprigFunctions))
	}
	hermetic, replaced := sprig.HermeticTxtFuncMap(), newRecorder(nil).functions()
	// Helm removes or stubs the first three, and the others only do sums.
	steady := []string{"env", "expandenv", "getHostByName", "dateModify", "date_modify"}
	for name := range sprigFunctions {
		suspect := hermetic[name] == nil || regexp.MustCompile(`^(rand|gen)`).MatchString(name)
		if suspect && replaced[name] == nil && !slices.Contains(steady, name) {
			t.Errorf("%s is not recorded", name)
		}
	}
}

func TestEveryVolatileCallIsUnstableUntilItIsRecorded(t *testing.T) {
	const key, ca = `(genPrivateKey "ecdsa")`, `(genCAWithKey "ca" 365 (genPrivateKey "ed25519"))`
	for _, expression := range []string{
		`now`, `(now).Year`, `date "2006" "text"`, `ago 0`, `durationRound (toDate "2006" "2020")`,
		`randAlpha 1`, `randAlphaNum 8`, `randAscii 8`, `randBytes 8`, `randNumeric 1`, `randInt 0 2`, `shuffle "ab"`, `uuidv4`,
		`bcrypt "a"`, `htpasswd "user" (randAlpha 8)`, `encryptAES "key" "text"`, key, ca,
		`genCA "ca" 365`, `genSelfSignedCert "a" nil nil 365`, `genSelfSignedCertWithKey "a" nil nil 365 ` + key,
		`genSignedCert "a" nil (list "a") 365 ` + ca, `genSignedCertWithKey "a" nil nil 365 ` + ca + " " + key,
		`tpl "{{ uuidv4 }}" .`, `keys (dict "a" 1 "b" 2)`, `values (dict "a" 1 "b" 2)`,
	} {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			render := func(file *Generated) Rendered {
				rendered, err := renderTemplates(t.Context(), t, configMapOf(expression), file)
				if err != nil {
					t.Fatal(err)
				}
				return rendered
			}
			if !render(nil).IsUnstable {
				t.Error("it is stable without a record")
			}
			made := render(&Generated{Fill: true})
			replayed := render(&Generated{Values: made.Generated})
			got, want := manifest.Finish(Drafts(replayed.Documents)).YAML(), manifest.Finish(Drafts(made.Documents)).YAML()
			if replayed.IsUnstable || string(got) != string(want) {
				t.Errorf("the replay is unstable, or gives\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestAnAnswerThatLandsNowhereIsStableAndNotRecorded(t *testing.T) {
	for _, expression := range []string{`"given" | default (randAlpha 8)`, `len (uuidv4)`, `keys (dict "a" 1 "b" 2) | sortAlpha`} {
		for _, file := range []*Generated{nil, {Fill: true}} {
			if rendered, err := renderTemplates(t.Context(), t, configMapOf(expression), file); err != nil || rendered.IsUnstable || len(rendered.Generated) > 0 {
				t.Errorf("%s: got %+v, %v", expression, rendered.Generated, err)
			}
		}
	}
}

func TestAChartThatRefusesALaterDateIsStillChecked(t *testing.T) {
	for expression, isUnstable := range map[string]bool{`"fixed"`: false, `uuidv4`: true} {
		templates := configMapOf(expression)
		templates["licence.yaml"] = fmt.Sprintf(`{{ if gt (now).Unix %d }}{{ fail "expired" }}{{ end }}`, time.Now().AddDate(0, 1, 0).Unix())
		if rendered, err := renderTemplates(t.Context(), t, templates, nil); err != nil || rendered.IsUnstable != isUnstable || !rendered.IsUnrepeatable {
			t.Errorf("%s: unstable is %t (%v)", expression, rendered.IsUnstable, err)
		}
	}
}

func TestWatchDoesNotWaitForTemplatesOnceInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := watch(ctx, func() (rendered, error) {
		cancel()
		<-t.Context().Done()
		return nil, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
