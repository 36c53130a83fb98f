package finding_test

import (
	"regexp"
	"slices"
	"testing"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func TestEachRowOfTheTableIsComplete(t *testing.T) {
	code := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	severities := []finding.Severity{finding.Error, finding.Warning, finding.Note}
	for row, kind := range finding.Kinds() {
		switch {
		case !code.MatchString(string(kind.Code)):
			t.Errorf("%q is not lower-case words with dashes", kind.Code)
		case kind.Code.Row() != row:
			t.Errorf("%s has two rows", kind.Code)
		case !slices.Contains(severities, kind.Severity):
			t.Errorf("%s has the severity %q", kind.Code, kind.Severity)
		case kind.Topic == "" || kind.When == "" || kind.Fix == "":
			t.Errorf("%s lacks its topic, its condition or its fix", kind.Code)
		}
	}
}

func TestANewFindingHasTheSeverityOfItsCode(t *testing.T) {
	for code, want := range map[finding.Code]finding.Severity{
		finding.EmptyOutput: finding.Error, finding.PathMissing: finding.Warning, finding.EnvLiteral: finding.Note,
		"not-in-the-table": finding.Error,
	} {
		if got := finding.New(code, "a message").Severity; got != want {
			t.Errorf("%s is %s, want %s", code, got, want)
		}
	}
}

func TestWordingHoldsNoArgument(t *testing.T) {
	f := finding.New(finding.PathMissing, "%s is missing", "hunter2").WithFix("add %s", "hunter2")
	if f.Message != "hunter2 is missing" || f.Fix != "add hunter2" || f.Wording != "%s is missing add %s" {
		t.Errorf("got %+v", f)
	}
}

func TestFindingsWithOneCauseAreShownOnce(t *testing.T) {
	about := func(name string) finding.Finding { return finding.New(finding.PatchUnmatched, "%s", name) }
	list := finding.List{
		about("a").Because("one patch"), about("no cause"), about("b").Because("one patch"), about("no cause either"),
		about("c").Because("one patch"), about("d").Because("another patch"),
		about("a note").Because("one patch").As(finding.Note),
	}
	var got []string
	for _, f := range list.Grouped() {
		got = append(got, f.Message)
	}
	want := []string{"a (and 2 more like it)", "no cause", "no cause either", "d", "a note"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListHoldsAFindingOnceAndBlocksOnAnError(t *testing.T) {
	var list finding.List
	warning := finding.New(finding.PathMissing, "gone")
	list.Add(warning, warning, warning.At("a.yaml", 1))
	if len(list) != 2 || list.Blocking() {
		t.Errorf("two distinct warnings give %v", list)
	}
	list.Add(warning.As(finding.Error))
	if !list.Blocking() {
		t.Error("an error does not block")
	}
}

func TestPolicyGivesTheFinalSeverity(t *testing.T) {
	web := manifest.ID{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	unmatched := finding.New(finding.PatchUnmatched, "").About(web)
	uncertain := unmatched
	uncertain.IsUncertain = true
	untraced := finding.New(finding.SecretUntraced, "")
	strict := finding.Policy{Strict: true}
	allow := func(entry string) finding.Policy { return finding.Policy{Strict: true, Allow: []string{entry}} }
	lowered := finding.Policy{Strict: true, Severities: map[finding.Code]finding.Severity{
		finding.HelmReleaseExpanded: finding.Warning, finding.SecretUntraced: finding.Warning,
	}}
	for name, c := range map[string]struct {
		policy finding.Policy
		found  finding.Finding
		want   finding.Severity
	}{
		"by default":                         {finding.Policy{}, unmatched, finding.Warning},
		"a strict warning":                   {strict, unmatched, finding.Error},
		"a note of a strict code":            {strict, unmatched.As(finding.Note), finding.Note},
		"an uncertain warning":               {strict, uncertain, finding.Warning},
		"a warning that is not strict":       {strict, finding.New(finding.CRDsOmitted, ""), finding.Warning},
		"an allowed code":                    {allow("patch-unmatched"), unmatched, finding.Note},
		"an allowed object":                  {allow("patch-unmatched:Deployment/web"), unmatched, finding.Note},
		"an allowed object with a namespace": {allow("patch-unmatched:Deployment/shop/w*"), unmatched, finding.Note},
		"another object":                     {allow("patch-unmatched:Deployment/db"), unmatched, finding.Error},
		"another code":                       {allow("path-missing"), unmatched, finding.Error},
		"every secret is allowed":            {allow("plaintext-secret"), untraced, finding.Note},
		"one secret is allowed":              {allow("plaintext-secret:Secret/a"), untraced, finding.Error},
		"a lowered code":                     {lowered, untraced, finding.Warning},
		"a lowered code that is strict":      {lowered, finding.New(finding.HelmReleaseExpanded, ""), finding.Error},
	} {
		got := c.policy.Judge(finding.List{c.found})[0]
		isAllowed := c.want == finding.Note && len(c.policy.Allow) > 0
		if got.Severity != c.want || got.Allowed != isAllowed {
			t.Errorf("%s: got %s (allowed: %t), want %s", name, got.Severity, got.Allowed, c.want)
		}
	}
}

func TestACodeThatIsOffIsNotReported(t *testing.T) {
	policy := finding.Policy{Severities: map[finding.Code]finding.Severity{finding.EmptyOutput: finding.Off}}
	got := policy.Judge(finding.List{finding.New(finding.EmptyOutput, ""), finding.New(finding.PathMissing, "")})
	if len(got) != 1 || got[0].Code != finding.PathMissing {
		t.Errorf("got %v", got)
	}
}

func TestAnEntryOfAllowMustBeAbleToMatch(t *testing.T) {
	for entry, want := range map[string]string{
		"path-missing":          "",
		"path-missing:Secret/*": "",
		"path-mising":           `did you mean "path-missing"?`,
		"path-missing:web":      "write it as path-missing:KIND/NAME",
	} {
		if got := fault.Fix(finding.CheckAllow(entry)); got != want {
			t.Errorf("%s has the fix %q, want %q", entry, got, want)
		}
	}
}
