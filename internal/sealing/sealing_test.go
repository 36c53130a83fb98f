package sealing_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/sealing"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/verify"
)

// newRecipient returns an age recipient. If hasKey is true, the test can decrypt what is sealed for it.
func newRecipient(t *testing.T, hasKey bool) string {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	if hasKey {
		t.Setenv("SOPS_AGE_KEY", identity.String())
	}
	return identity.Recipient().String()
}

func sealedFor(recipients ...string) config.Target {
	var target config.Target
	target.Recipients = recipients
	return target
}

func stateWith(t *testing.T, password string) *cluster.State {
	return stored(fixture.Set(t, `
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {password: `+password+`}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {color: blue}}`))
}

func stored(objects manifest.Set) *cluster.State {
	return cluster.Stored(objects, secret.Mask{}, cluster.Settings{})
}

func seal(t *testing.T, target config.Target, state *cluster.State, previous manifest.Set) manifest.Set {
	sealed, _, err := sealing.Keyring{Keys: new(secret.Keys)}.For(target, state).Seal(previous)
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

func TestSealEncryptsWhatPlanNames(t *testing.T) {
	target := sealedFor(newRecipient(t, false))
	state := stateWith(t, "Tr0ub4dor")
	willSeal, err := sealing.Keyring{}.For(target, state).Plan(state.Objects)
	if err != nil || len(willSeal) != 1 || !willSeal[state.Objects[0].ID] {
		t.Fatalf("the plan is %v, %v", willSeal, err)
	}
	sealed := seal(t, target, state, nil)
	if !secret.IsSealed(sealed[0]) || secret.IsSealed(sealed[1]) || bytes.Contains(sealed.YAML(), []byte("Tr0ub4dor")) {
		t.Errorf("got:\n%s", sealed.YAML())
	}
}

func TestSealKeepsTheCiphertextOfWhatHasNotChanged(t *testing.T) {
	target := sealedFor(newRecipient(t, true))
	first := seal(t, target, stateWith(t, "Tr0ub4dor"), nil)
	if same := seal(t, target, stateWith(t, "Tr0ub4dor"), first); !bytes.Equal(same.YAML(), first.YAML()) {
		t.Error("the same password gets another ciphertext")
	}
	if other := seal(t, target, stateWith(t, "correct-horse"), first); bytes.Equal(other.YAML(), first.YAML()) {
		t.Error("another password keeps the old ciphertext")
	}
}

func TestCompareLooksThroughTheEncryption(t *testing.T) {
	target := sealedFor(newRecipient(t, true))
	sealed := stored(seal(t, target, stateWith(t, "Tr0ub4dor"), nil))
	for name, test := range map[string]struct {
		password           string
		noDecrypt          bool
		changes, unchecked int
	}{
		"the same password":          {password: "Tr0ub4dor"},
		"another password":           {password: "correct-horse", changes: 1},
		"another one, without a key": {password: "correct-horse", noDecrypt: true, unchecked: 1},
	} {
		keyring := sealing.Keyring{Keys: new(secret.Keys), NoDecrypt: test.noDecrypt}
		got, _, err := keyring.For(target, stateWith(t, test.password)).Compare(sealed, verify.Options{})
		if err != nil || len(got.Changes) != test.changes || len(got.Unchecked) != test.unchecked {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		if shown := fmt.Sprint(got); strings.Contains(shown, "Tr0ub4dor") || strings.Contains(shown, "horse") {
			t.Errorf("%s: the comparison shows a password: %s", name, shown)
		}
	}
}

func TestACreationRuleIsChosenByTheManifestsAndThenByTheTarget(t *testing.T) {
	byManifests := newRecipient(t, false)
	byTarget := newRecipient(t, false)
	root := fixture.WriteFiles(t, map[string]string{".sops.yaml": fmt.Sprintf(
		"creation_rules:\n- {path_regex: apps/, age: %s}\n- {path_regex: rendered/, age: %s}\n",
		byTarget, byManifests)})
	target := sealedFor(filepath.Join(root, ".sops.yaml"))
	target.Root = root
	target.Path = filepath.Join(root, "apps/shop")
	for manifests, want := range map[string]string{"rendered/shop": byManifests, "elsewhere/shop": byTarget} {
		target.Manifests = filepath.Join(root, manifests)
		if sealed := seal(t, target, stateWith(t, "Tr0ub4dor"), nil); !bytes.Contains(sealed[0].YAML, []byte(want)) {
			t.Errorf("with the manifests in %s, it is not sealed for %s:\n%s", manifests, want, sealed[0].YAML)
		}
	}
}
