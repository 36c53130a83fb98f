package kubeupdate_test

import (
	"fmt"
	"strings"
	"testing"

	"gitops-build/internal/kubeupdate"
	"gitops-build/internal/testkit/fixture"
)

func TestRefusals(t *testing.T) {
	for _, update := range fixture.Updates(t) {
		var fields []string
		for _, refusal := range kubeupdate.Refusals(update.Before, update.After) {
			fields = append(fields, refusal.Field)
		}
		if got := strings.Join(fields, " "); got != update.Field {
			t.Errorf("%s: got %q, want %q", update.Name, got, update.Field)
		}
	}
}

func TestAnObjectThatDoesNotFitItsTypeIsComparedAsWritten(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {parallelism: '${N}', " +
		"backoffLimit: %d, template: {spec: {containers: [{name: a, image: %s}]}}}}"
	versions := fixture.Drafts(t, fmt.Sprintf(job+"\n---\n"+job+"\n---\n"+job, 1, "a", 2, "a", 1, "b"))
	if refusals := kubeupdate.Refusals(versions[0].Fields, versions[1].Fields); len(refusals) > 0 {
		t.Errorf("another backoffLimit is refused: %v", refusals)
	}
	refusals := kubeupdate.Refusals(versions[0].Fields, versions[2].Fields)
	if len(refusals) != 1 || refusals[0].Field != "spec.template" {
		t.Errorf("another image gives %v", refusals)
	}
}
