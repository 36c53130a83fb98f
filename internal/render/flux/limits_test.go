package flux

import (
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestOneObjectPastTheLimitIsRefused(t *testing.T) {
	var total size
	total.objects.Store(maxObjects)
	if err := total.check(); err != nil || total.isExceeded() {
		t.Fatalf("the limit itself is refused: %v", err)
	}
	total.add(&unit{outcome: outcome{printed: make(manifest.Set, 1)}})
	fixture.WantError(t, total.check(), "more than the limit of 200000 objects")
}
