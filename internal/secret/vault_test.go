package secret_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"filippo.io/age"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/testkit/sopsfile"
)

const password = "Tr0ub4dor-and-3"

// encrypt returns a file that only the test's key decrypts.
func encrypt(t *testing.T, file sopsfile.File) []byte {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOPS_AGE_KEY", identity.String())
	data, err := file.Encrypt(identity.Recipient().String())
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func encryptedValues(t *testing.T) []byte {
	const text = "password: " + password + "\nuser: Zx81-adm1n-q7\nport: 5432\n"
	return encrypt(t, sopsfile.File{Name: "values.yaml", Text: text})
}

func open(t *testing.T, mode secret.Mode, data []byte) (*secret.Vault, manifest.Map) {
	t.Helper()
	vault := new(secret.Keys).Vault(mode)
	plain, err := vault.Open("values.yaml", data, secret.AsValues)
	if err != nil {
		t.Fatal(err)
	}
	values, err := manifest.DecodeMap(plain)
	if err != nil {
		t.Fatal(err)
	}
	return vault, values
}

func TestOnlyAnEncryptedFileUsesTheVault(t *testing.T) {
	if vault, values := open(t, secret.Decrypt, []byte("color: blue")); vault.Used() || values["color"] != "blue" {
		t.Errorf("a plain file gives %v", values)
	}
	if vault, values := open(t, secret.Decrypt, encryptedValues(t)); !vault.Used() || values["password"] != password {
		t.Errorf("an encrypted file gives %v", values)
	}
}

func TestAnEncryptedFileAsPeopleSaveItOpens(t *testing.T) {
	data := encryptedValues(t)
	for name, saved := range map[string][]byte{
		"CRLF":              bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")),
		"a byte order mark": append([]byte("\ufeff"), data...),
	} {
		if _, values := open(t, secret.Decrypt, saved); values["password"] != password {
			t.Errorf("with %s it gives %v", name, values)
		}
	}
}

func TestPlaceholdersNeedNoKeyAndDifferBetweenModes(t *testing.T) {
	data := encryptedValues(t)
	t.Setenv("SOPS_AGE_KEY", "")
	vault, first := open(t, secret.Placeholder, data)
	_, again := open(t, secret.Placeholder, data)
	_, other := open(t, secret.OtherPlaceholder, data)
	text, _ := first["password"].(string)
	if !vault.IsPlaceholder(text) || text != again["password"] || text == other["password"] {
		t.Errorf("the passwords are %q, %q and %q", text, again["password"], other["password"])
	}
	if _, isText := first["port"].(string); isText || first["port"] == other["port"] {
		t.Errorf("the ports are %#v and %#v", first["port"], other["port"])
	}
}

func TestAMissingKeyIsToldFromADamagedFile(t *testing.T) {
	data := encryptedValues(t)
	edited := append([]byte("added: by hand\n"), data...)
	_, err := new(secret.Keys).Vault(secret.Decrypt).Open("values.yaml", edited, secret.AsValues)
	if err == nil || errors.Is(err, secret.ErrNoDataKey) || fault.Fix(err) == "" {
		t.Errorf("a file that was edited gives %v", err)
	}
	encryptedValues(t) // The test now has another key.
	_, err = new(secret.Keys).Vault(secret.Decrypt).Open("values.yaml", data, secret.AsValues)
	fixture.WantError(t, err, "values.yaml")
	if !errors.Is(err, secret.ErrNoDataKey) {
		t.Errorf("a file for another key gives %v", err)
	}
}

func TestAMaskHidesASecretWhereverItIsReported(t *testing.T) {
	vault, _ := open(t, secret.Decrypt, encryptedValues(t))
	mask := secret.Mask{}.Join(vault.Mask(secret.Public{}))
	id := manifest.ID{Kind: "ConfigMap", Name: password}
	unmasked := finding.New(finding.PatchUnmatched, "%s is wrong", password).About(id).WithFix("drop %s", password)
	masked := mask.Finding(unmasked)
	err := mask.Error(fault.Errorf("%s is wrong", password).WithFix("drop %s", password))
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	for name, text := range map[string]string{
		"a text":             mask.Text("db://" + password + "@db"),
		"base64":             mask.Text("it is " + encoded),
		"an identity":        mask.ID(id).String(),
		"a path":             mask.Path(manifest.Path{manifest.Key("data"), manifest.Key(password)}).String(),
		"a finding":          masked.Message,
		"a finding's fix":    masked.Fix,
		"a finding's object": masked.Object.String(),
		"an error":           err.Error(),
		"an error's fix":     fault.Fix(err),
	} {
		isShown := strings.Contains(text, password) || strings.Contains(text, encoded)
		if isShown || !strings.Contains(text, secret.Hidden) {
			t.Errorf("%s is shown as %q", name, text)
		}
	}
}

func TestAValueThatAPlainFileShowsIsNotHidden(t *testing.T) {
	vault, _ := open(t, secret.Decrypt, encryptedValues(t))
	mask := vault.Mask(secret.Public{Files: [][]byte{[]byte("owner: Zx81-adm1n-q7\n")}})
	if mask.Contains("Zx81-adm1n-q7") || !mask.Contains(manifest.Map{"list": []any{password}}) {
		t.Error("it should hide the password, and not the user")
	}
	vault, _ = open(t, secret.Decrypt, encryptedValues(t))
	if !vault.Mask(secret.Public{}).Contains("Zx81-adm1n-q7") {
		t.Error("without that file, the user is a secret too")
	}
}

func TestOnlyAnObjectWithCiphertextNeedsAKey(t *testing.T) {
	const login = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: " + password + "}\n"
	file := sopsfile.File{Name: "a.yaml", Text: login, EncryptedRegex: "^stringData$"}
	sealed := fixture.Set(t, string(encrypt(t, file)))
	plain := fixture.Set(t, login)
	lookalike := fixture.Set(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {sops: 'ENC[text]'}}")
	if !secret.NeedsDecryption(sealed) || secret.NeedsDecryption(lookalike) || secret.NeedsDecryption(plain) {
		t.Error("only the sealed Secret should need decryption")
	}
	fields, err := new(secret.Keys).Vault(secret.Decrypt).OpenObject(sealed[0])
	if err != nil || manifest.GetString(fields, "stringData", "password") != password || secret.HasMetadata(fields) {
		t.Errorf("it opens as %v, %v", fields, err)
	}
}
