package generated_test

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/render/generated"
	"gitops-build/internal/testkit/fixture"
)

// passwords parses values, each written as "ANSWER FUNCTION RELEASE/SECRET:KEY".
func passwords(all ...string) []generated.Value {
	var values []generated.Value
	for _, text := range all {
		words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" /:", c) })
		values = append(values, generated.Value{
			Answer: generated.Answer{Text: words[0]}, Function: words[1], Release: words[2],
			Fields: []generated.Field{{Object: "Secret/" + words[3], Path: "data." + words[4]}},
		})
	}
	return values
}

func TestALostValueFollowsItsMove(t *testing.T) {
	for name, test := range map[string]struct {
		recorded, used []generated.Value
		// want gives each moved answer and its new selector. refusal is for an update that moves nothing.
		want    []string
		refusal string
	}{
		"another function": {
			recorded: passwords("A randAlpha db/db:password"), used: passwords("new uuidv4 db/db:password"),
			want: []string{"A Secret/db:password"},
		},
		"another Secret, by the keys": {
			recorded: passwords("A randAlpha db/db:a", "B randAlpha db/db:b"),
			used:     passwords("x randAlpha db/auth:b", "y randAlpha db/auth:a"),
			want:     []string{"A Secret/auth:a", "B Secret/auth:b"},
		},
		"other keys, by the Secrets": {
			recorded: passwords("A randAlpha db/one:old", "B randAlpha db/two:old"),
			used:     passwords("x randAlpha db/two:new", "y randAlpha db/one:new"),
			want:     []string{"A Secret/one:new", "B Secret/two:new"},
		},
		"a renamed release": {
			recorded: passwords("A randAlpha db/db:password"), used: passwords("x randAlpha pg/pg:password"),
			want: []string{"A Secret/pg:password"},
		},
		"two keys that are both renamed": {
			recorded: passwords("A randAlpha db/db:a", "B randAlpha db/db:b"),
			used:     passwords("x randAlpha db/db:c", "y randAlpha db/db:d"),
			refusal:  "it is not clear whether the value has moved",
		},
		"a key and a Secret that point in different directions": {
			recorded: passwords("A randAlpha db/db:password", "B randAlpha db/admin:token"),
			used:     passwords("x randAlpha db/db:db-password", "y randAlpha db/admin:password"),
			refusal:  "it is not clear whether the value has moved",
		},
		"two releases that are both renamed": {
			recorded: passwords("A randAlpha a/a:password", "B randAlpha b/b:password"),
			used:     passwords("x randAlpha c/c:password", "y randAlpha d/d:password"),
			refusal:  "it is not clear whether the value has moved",
		},
		"two calls that become one": {
			recorded: passwords("A randAlpha db/db:password", "B randAlpha db/db:password"),
			used:     passwords("A randAlpha db/db:password"),
			refusal:  "Secret/db data.password cannot be kept",
		},
		"a key in place of a password": {
			recorded: passwords("A randAlpha db/db:key"), used: passwords("x genPrivateKey db/db:key"),
			refusal: "Secret/db data.key cannot be kept",
		},
		"a feature that is turned off": {recorded: passwords("A randAlpha db/db:password")},
		"a feature that is turned on":  {used: passwords("x randAlpha db/db:password")},
		"one release that takes the place of another": {
			recorded: passwords("A randAlpha redis/redis:token"), used: passwords("x randAlpha db/db:password"),
		},
		"a certificate with new names": {
			recorded: passwords("A genSignedCert db/tls:crt"), used: passwords("x genSignedCert db/tls:crt"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			update := generated.Update{Recorded: test.recorded, Used: test.used}
			var got []string
			for _, v := range update.FollowMoves() {
				got = append(got, v.Text+" "+v.Selector())
			}
			slices.Sort(got)
			switch err := update.Check(); {
			case !slices.Equal(got, test.want):
				t.Errorf("got %q, want %q", got, test.want)
			case test.refusal != "":
				fixture.WantError(t, err, test.refusal)
			case got == nil && err != nil:
				t.Error(err)
			}
		})
	}
}

func TestRotateNamesOneKey(t *testing.T) {
	values := passwords("A randAlpha db/db:a", "B randAlpha db/db:b", "C randAlpha db/db:dotted")
	values[2].Fields[0].Path = `stringData["tls.key"]`
	for _, v := range values {
		if _, rotated := generated.Rotate(values, []string{v.Selector()}); texts(rotated) != v.Text {
			t.Errorf("%s rotates %s", v.Selector(), texts(rotated))
		}
	}
}
