package render

import (
	"testing"

	"gitops-build/internal/testkit/fixture"
)

func TestCheckApplicableRefuses(t *testing.T) {
	const ciphertext = `"ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"`
	const thing = "kind: Thing, metadata: {name: a}}"
	for want, objects := range map[string]string{
		"only a generateName": "{apiVersion: batch/v1, kind: Job, metadata: {generateName: once-}}",
		"Thing/a":             "{apiVersion: a/v1, " + thing + "\n---\n{apiVersion: a/v2, " + thing,
		"stringData.key is SOPS ciphertext": "{apiVersion: v1, kind: Secret, metadata: {name: a}, " +
			"stringData: {key: " + ciphertext + "}}",
		": data.key is SOPS ciphertext": "{apiVersion: v1, kind: Secret, metadata: {name: a}, " +
			"data: {key: " + encodedCiphertext + "}}",
	} {
		fixture.WantError(t, checkApplicable(fixture.Drafts(t, objects), nil, false), want)
	}
}
