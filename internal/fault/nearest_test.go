package fault

import "testing"

func TestNearestTellsASlipFromAnotherWord(t *testing.T) {
	known := []string{"max", "imagePullPolicy", "replicas"}
	for word, want := range map[string]string{"replica": "replicas", "imagepullpolicy": "imagePullPolicy", "maximum": "max", "selector": ""} {
		if got, isNear := Nearest(word, known); isNear != (want != "") || isNear && got != want {
			t.Errorf("%s: got %q, near: %t; want %q", word, got, isNear, want)
		}
	}
}
