package check_test

import (
	"testing"

	"gitops-build/internal/check"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestApplicableRefuses(t *testing.T) {
	for objects, want := range map[string]string{
		`{apiVersion: batch/v1, kind: Job, metadata: {generateName: once-}}`:                                                            "only a generateName",
		`{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"}}`: "stringData.key is SOPS ciphertext",
		"{apiVersion: a/v1, kind: Thing, metadata: {name: a}}\n---\n{apiVersion: a/v2, kind: Thing, metadata: {name: a}}":               "Thing/a",
	} {
		drafts := fixture.Drafts(t, objects)
		fixture.WantError(t, check.Applicable(drafts, nil, false), want)
	}
}

func TestMissingNamespacesCountsNamespacedKindsOnly(t *testing.T) {
	set := fixture.Set(t, `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Service, metadata: {name: allowed}}
---
{apiVersion: v1, kind: Service, metadata: {name: a}}
---
{apiVersion: v1, kind: Service, metadata: {name: b}}
---
{apiVersion: v1, kind: Service, metadata: {name: c, namespace: shop}}`)
	findings := check.MissingNamespaces(set, manifest.Scopes{}, func(f finding.Finding) bool { return f.Object.Name == "allowed" })
	if len(findings) != 1 || findings[0].Message != "Service/a and 1 more have no namespace" {
		t.Errorf("got %v", findings)
	}
}

func TestRemovalsWarnOnlyWhereDataIsLost(t *testing.T) {
	before := fixture.Set(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n---\n{apiVersion: v1, kind: Service, metadata: {name: a, namespace: other}}")
	if findings := check.Removals(before, nil, nil); len(findings) != 1 || findings[0].Object.Kind != "Namespace" {
		t.Errorf("got %v", findings)
	}
}
