package committed_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"filippo.io/age"

	"gitops-build/internal/committed"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/finding"
	"gitops-build/internal/host"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

var randomChart = map[string]string{
	"chart/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}",
	"chart/templates/login.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: login, namespace: shop}\n" +
		"stringData:\n  password: {{ randAlphaNum 16 | quote }}\n",
}

// generatingStore returns a Store whose first target is a chart that generates a password.
func generatingStore(t *testing.T) (committed.Store, config.Target) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOPS_AGE_KEY", identity.String())
	recipient := identity.Recipient().String()
	store, target := storeOf(t, "{path: chart, generated: generated/db.yaml, seal: ["+recipient+"]}", randomChart)
	store.Keyring.Keys = store.Renderer.Keys
	return store, target
}

func generate(t *testing.T, store committed.Store, target config.Target) ([]committed.GeneratedFile, error) {
	// A Workspace reads each file once.
	store.Renderer.Files = new(workspace.Workspace)
	generation, err := store.Renderer.Generate(t.Context(), target, render.Rotation{})
	if err != nil {
		t.Fatal(err)
	}
	file, err := store.EncryptGenerated(target, generation)
	return []committed.GeneratedFile{file}, err
}

func write(t *testing.T, store committed.Store, target config.Target) ([]committed.GeneratedFile, []string) {
	files, err := generate(t, store, target)
	if err != nil {
		t.Fatal(err)
	}
	changes, err := store.WriteGenerated(files)
	if err != nil {
		t.Fatal(err)
	}
	return files, changes
}

func TestGeneratedValuesAreWrittenEncryptedAndOnlyOnce(t *testing.T) {
	store, target := generatingStore(t)
	write(t, store, target)
	first, err := disk.ReadFile(target.Generated)
	if err != nil || !secret.IsEncrypted(first) {
		t.Fatalf("got %s, %v", first, err)
	}
	files, changes := write(t, store, target)
	if second, _ := disk.ReadFile(target.Generated); len(changes) > 0 || !bytes.Equal(first, second) {
		t.Errorf("the second run has changed %v", changes)
	}
	if err := committed.CheckRotated([]string{"Secret/login"}, files); err != nil {
		t.Error(err)
	}
	fixture.WantError(t, committed.CheckRotated([]string{"Secret/typo"}, files), "no recorded value ends up in")
}

func TestGeneratedValuesNeedARecipient(t *testing.T) {
	store, target := generatingStore(t)
	target.Recipients = nil
	_, err := generate(t, store, target)
	fixture.WantError(t, err, "no key to encrypt them for")
}

func TestARenamedTargetDoesNotGetNewPasswords(t *testing.T) {
	store, target := generatingStore(t)
	write(t, store, target)
	target.Generated = filepath.Join(filepath.Dir(target.Generated), "renamed.yaml")
	store.Project.Targets[0] = target
	files, err := generate(t, store, target)
	if err != nil {
		t.Fatal(err)
	}
	fixture.WantError(t, store.CheckRenamed(files), "no target uses those in generated/db.yaml")
}

func TestACertificateIsReportedOnlyWhenItIsAboutToExpire(t *testing.T) {
	store, target := generatingStore(t)
	fixture.WriteIn(t, target.Root, map[string]string{
		"chart/templates/login.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: ca, namespace: shop}\n" +
			`data: {ca.crt: {{ (genCAWithKey "ca" 365 (genPrivateKey "ecdsa")).Cert | b64enc }} }`,
	})
	write(t, store, target)
	for days, isReported := range map[int]bool{100: false, 360: true} {
		later := host.Process()
		later.Now = func() time.Time { return time.Now().AddDate(0, 0, days) }
		store.Renderer.Files = new(workspace.Workspace)
		state, err := store.Renderer.Render(host.With(t.Context(), later), target)
		if err != nil {
			t.Fatal(err)
		}
		if slices.Contains(codesOf(state.Findings), finding.CertificateExpiring) != isReported {
			t.Errorf("after %d days, the findings are %+v", days, state.Findings)
		}
	}
}
