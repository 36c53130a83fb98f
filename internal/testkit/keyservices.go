package testkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/rogpeppe/go-internal/testscript"
)

// pgpKey makes a key pair in a new GNUPGHOME, and sets a variable to its fingerprint.
func pgpKey(ts *testscript.TestScript, args []string) {
	entity, err := openpgp.NewEntity("Test", "", "test@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	ts.Check(err)
	var public, private bytes.Buffer
	ts.Check(entity.Serialize(&public))
	ts.Check(entity.SerializePrivate(&private, nil))
	home := ts.MkAbs(".home/gnupg")
	ts.Check(os.MkdirAll(home, 0o700))
	ts.Check(os.WriteFile(filepath.Join(home, "pubring.gpg"), public.Bytes(), 0o600))
	ts.Check(os.WriteFile(filepath.Join(home, "secring.gpg"), private.Bytes(), 0o600))
	ts.Setenv("GNUPGHOME", home)
	// The library reads those files itself, and must not start a gpg agent when they lack a key.
	ts.Setenv("SOPS_GPG_EXEC", "false")
	ts.Setenv(args[0], fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint))
}

// startVault serves a stand-in for Vault's transit engine on loopback, and logs to vault.log. It accepts
// the token "good", answers as a sealed Vault does for the token "outage", and denies any other.
func startVault(ts *testscript.TestScript, _ []string) {
	server := httptest.NewServer(logged(ts.MkAbs("vault.log"), nil, http.HandlerFunc(transit)))
	ts.Defer(server.Close)
	ts.Setenv("VAULT", server.URL)
	ts.Setenv("VAULT_TOKEN", "good")
	ts.Setenv("VAULT_MAX_RETRIES", "0")
}

func transit(w http.ResponseWriter, r *http.Request) {
	var request struct{ Plaintext, Ciphertext string }
	prefix := "vault:" + path.Base(r.URL.Path) + ":"
	switch token := r.Header.Get("X-Vault-Token"); {
	case token == "outage":
		http.Error(w, `{"errors": ["Vault is sealed"]}`, http.StatusServiceUnavailable)
	case token != "good":
		http.Error(w, `{"errors": ["permission denied"]}`, http.StatusForbidden)
	case json.NewDecoder(r.Body).Decode(&request) != nil:
		http.Error(w, `{"errors": ["bad request"]}`, http.StatusBadRequest)
	case strings.Contains(r.URL.Path, "/encrypt/"):
		fmt.Fprintf(w, `{"data": {"ciphertext": %q}}`, prefix+request.Plaintext)
	default:
		fmt.Fprintf(w, `{"data": {"plaintext": %q}}`, strings.TrimPrefix(request.Ciphertext, prefix))
	}
}
