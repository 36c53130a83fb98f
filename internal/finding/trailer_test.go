package finding_test

import (
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func removed(namespace, name string) finding.Finding {
	return finding.New(finding.DangerousRemoval, "").About(manifest.ID{Kind: "Claim", Namespace: namespace, Name: name})
}

func judge(message string, findings ...finding.Finding) finding.List {
	trailers, _ := finding.ParseTrailers(message)
	return finding.Policy{Strict: true, Trailers: func() []finding.Trailer { return trailers }}.Judge(findings)
}

func TestATrailerLetsOneFindingPass(t *testing.T) {
	for message, passes := range map[string]bool{
		"Gitops-Allow: dangerous-removal:Claim/data":                          true,
		"Subject\r\n\r\n * gitops-allow:dangerous-removal:Claim/data\r\nMore": true,
		"Gitops-Allow: dangerous-removal:Claim/shop/data because it is empty": true,
		"Gitops-Allow: dangerous-removal:Claim/blog/data":                     false,
		"Gitops-Allow: dangerous-removal:Claim/dat":                           false,
		"Gitops-Allow: dangerous-removal:Claim/*":                             false,
		"Gitops-Allow: dangerous-removal":                                     false,
		"Gitops-Allow: immutable-changed:Claim/data":                          false,
		"Do not add Gitops-Allow: dangerous-removal:Claim/data":               false,
		"Gitops-Allow:\ndangerous-removal:Claim/data":                         false,
	} {
		if got := judge(message, removed("shop", "data")); got.Blocking() == passes {
			t.Errorf("%q: got %+v", message, got)
		}
	}
}

func TestATrailerNamesAnObjectWithItsVariablesReplaced(t *testing.T) {
	const message = "Gitops-Allow: dangerous-removal:Claim/blog-data"
	got := judge(message, removed("shop", "${APP}-data"), removed("shop", "${APP}-logs"))
	if !got[0].Allowed || got[1].Allowed {
		t.Errorf("got %+v", got)
	}
}

func TestEachErrorPrintsTheLineThatItNeeds(t *testing.T) {
	got := judge("",
		removed("a", "data").Because("x"), removed("b", "data").Because("x"), removed("a", "logs").Because("x"))
	const key = "Gitops-Allow: dangerous-removal:Claim/"
	if want := key + "a/data\n" + key + "b/data\n" + key + "logs\n"; got.Grouped()[0].Trailers != want {
		t.Errorf("got %q, want %q", got.Grouped()[0].Trailers, want)
	}
}

func TestNoTrailerLetsASecretOut(t *testing.T) {
	for _, code := range []finding.Code{finding.PlaintextSecret, finding.SecretUntraced, finding.GitIgnored} {
		exposure := finding.New(code, "").About(manifest.ID{Kind: "Secret", Name: "a"})
		got := judge("Gitops-Allow: "+string(code)+":Secret/a", exposure)
		if !got.Blocking() || got[0].Trailers != "" {
			t.Errorf("got %+v", got)
		}
	}
}
