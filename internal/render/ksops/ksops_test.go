package ksops_test

import (
	"testing"

	"filippo.io/age"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func newDecrypter() ksops.Decrypter {
	return ksops.New(new(secret.Keys).Vault(secret.Decrypt), new(kustomization.Kustomization))
}

func listing(data []byte) kustomization.Ksops {
	return kustomization.Ksops{Files: []kustomization.KsopsFile{{Content: workspace.Content{Name: "secret.enc.yaml", Data: data}}}}
}

func TestKsopsTakesOnlyEncryptedFiles(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOPS_AGE_KEY", identity.String())
	plain := fixture.Set(t, "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: c2VjcmV0}}")
	sealed, _, err := secret.Sealer{Keys: new(secret.Keys), Recipients: []string{identity.Recipient().String()}}.Seal(plain, nil)
	if err != nil {
		t.Fatal(err)
	}

	drafts, _, err := newDecrypter().Ksops(listing(sealed.YAML()))
	if err != nil || len(drafts) != 1 || manifest.GetString(drafts[0].Fields, "data", "password") != "c2VjcmV0" || drafts[0].Origin != "secret.enc.yaml" {
		t.Errorf("got %v, %v", drafts, err)
	}
	_, _, err = newDecrypter().Ksops(listing(plain.YAML()))
	fixture.WantError(t, err, "secret.enc.yaml, which is not encrypted")
}

func TestEnvRefusesCiphertextWithoutMetadata(t *testing.T) {
	_, err := newDecrypter().Env(workspace.Content{Name: "db.env", Data: []byte("PASSWORD=ENC[AES256_GCM,data:YQ==,type:str]\n")})
	fixture.WantError(t, err, "db.env holds SOPS ciphertext")
}
