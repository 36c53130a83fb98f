package version

import "testing"

func TestProgramHasNoV(t *testing.T) {
	defer func(old string) { release = old }(release)
	for linked, want := range map[string]string{"": "dev", "v1.2.3": "1.2.3"} {
		if release = linked; Program() != want {
			t.Errorf("%q gives %q, want %q", linked, Program(), want)
		}
	}
}
