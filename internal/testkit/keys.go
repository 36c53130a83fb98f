package testkit

import (
	"os"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"

	"gitops-build/internal/testkit/signingkey"
	"gitops-build/internal/testkit/sopsfile"
)

// ageKey sets a variable to a new recipient, and one that ends in _KEY to its private key.
func ageKey(ts *testscript.TestScript, args []string) {
	identity, err := age.GenerateX25519Identity()
	ts.Check(err)
	ts.Setenv(args[0], identity.Recipient().String())
	ts.Setenv(args[0]+"_KEY", identity.String())
}

func encrypt(ts *testscript.TestScript, args []string) {
	file := sopsfile.File{Name: args[1], Text: ts.ReadFile(args[1])}
	if len(args) > 3 {
		file.EncryptedRegex = args[3]
	}
	data, err := file.Encrypt(args[0])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), data, 0o666))
}

func cosignKey(ts *testscript.TestScript, args []string) {
	ts.Check(signingkey.Write(ts.MkAbs(args[0]), ts.Getenv("COSIGN_PASSWORD")))
}
