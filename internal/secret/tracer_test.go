package secret

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
)

func vaultWith(secrets ...string) *Vault {
	v := new(Keys).Vault(Decrypt)
	for i, text := range secrets {
		v.Track(Source{File: "values.yaml", Key: fmt.Sprint("key", i)}, text)
	}
	return v
}

func TestIndexFindsPartsWhateverTheWhiteSpace(t *testing.T) {
	var x index
	x.add("correct horse battery", &origin{})
	x.add("q7z", &origin{})
	for text, want := range map[string]string{
		"a correct\n    horse, and":  "correcthorse",
		"xse batteryx q7z":           "sebattery q7z",
		"correct, horse, battery q7": "",
	} {
		var got []string
		for _, s := range x.find(text) {
			got = append(got, s.in(text))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAlterChangesEveryWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 13))
	alphabet := []rune(`a0xZé密\"{:-------- `)
	for range 5000 {
		letters := make([]rune, 1+random.IntN(30))
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		altered := alter(string(letters))
		before, _ := windowsOf(string(letters))
		after, _ := windowsOf(altered)
		for i := range before {
			if len(altered) != len(string(letters)) || before[i] == after[i] {
				t.Fatalf("%q becomes %q", string(letters), altered)
			}
		}
	}
}

func TestAlterValueKeepsADocumentUsable(t *testing.T) {
	const values = "auth:\n  enabled: true # was hunter2\n  driver: postgres\n  password: \"correct-horse\"\n  replicas: 3\n"
	altered := alterValue(values, func(text string) bool { return text == "postgres" })
	auth := manifest.GetMap(documentIn(altered), "auth")
	if auth["enabled"] != true || auth["driver"] != "postgres" || fmt.Sprint(auth["replicas"]) != "3" || len(auth["password"].(string)) != 13 {
		t.Errorf("the document has lost its shape:\n%s", altered)
	}
	if strings.Contains(altered, "horse") || strings.Contains(altered, "hunter2") {
		t.Errorf("a secret is unaltered:\n%s", altered)
	}
}

func TestFollowMarksOnlyWhatComesFromTheSecret(t *testing.T) {
	v := vaultWith("Tr0ub4dor")
	encode := func(text any) any { return hex.EncodeToString([]byte(text.(string))) }
	const input = "a public start, Tr0ub4dor, a public end"
	v.Follow(input, encode(input), encode)
	if !v.Holds(encode("Tr0ub4dor")) || v.Holds(encode("a public start")) {
		t.Error("the hex of the secret must be marked, and no other")
	}

	v.Follow(input, "whatever was made", func(any) any { return nil })
	if !v.Holds("whatever was made") {
		t.Error("a result must be marked if it cannot be made from other input")
	}
}

func pod(value any) []manifest.Draft {
	return []manifest.Draft{{Fields: manifest.Map{"apiVersion": "v1", "kind": "Pod", "metadata": manifest.Map{"name": "web"}, "value": value}}}
}

func TestOnlyASecondRenderWithTheSameTextClears(t *testing.T) {
	for name, test := range map[string]struct {
		second    []manifest.Draft
		err       error
		exposures int
	}{
		"the same text":  {second: pod("shop")},
		"other text":     {second: pod("mart"), exposures: 1},
		"another branch": {second: pod(nil), exposures: 1},
		"a failure":      {err: errors.New("refused"), exposures: 1},
	} {
		trace := vaultWith("shop").Trace(pod("shop"), Public{}, true, func(other *Vault) ([]manifest.Draft, error) {
			if other.Track(Source{}, "shop") == "shop" {
				t.Error("the second render gets the true secret")
			}
			return test.second, test.err
		})
		if len(trace.Exposures) != test.exposures || trace.Mask.Contains("shop") != (test.exposures > 0) {
			t.Errorf("%s: got %+v", name, trace.Exposures)
		}
	}
}

func TestAValueThatContainsItselfEndsTheTrace(t *testing.T) {
	v, loop := vaultWith("Tr0ub4dor"), manifest.Map{}
	loop["a"], loop["b"] = loop, loop
	v.Follow(loop, "", nil)
	trace := v.Trace(pod("harmless"), Public{}, true, nil)
	if trace.Failure == nil || !trace.Mask.Contains("harmless") || strings.Contains(trace.Mask.Error(errors.New("harmless")).Error(), "harmless") {
		t.Errorf("all must be hidden, got %+v", trace)
	}
}

func TestMaskHidesWholeWords(t *testing.T) {
	public := Public{Files: [][]byte{[]byte("image: postgresql\nlevel: info")}, Names: []string{"apps/production/values.yaml"}}
	mask := vaultWith("prod", "postgres", "info", "q7z", "a long pass phrase").Mask(public)
	for text, want := range map[string]string{
		"apps/production/values.yaml: no product": "apps/production/values.yaml: no ***",
		"postgresql refuses postgres.":            "postgresql refuses ***.",
		"info: q7z, not xq7z":                     "info: ***, not xq7z",
		"got \"long pass\n  phrase\"":             `got "***"`,
		"cHJvZA==":                                "***",
	} {
		if got := mask.Text(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
