//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"filippo.io/age"
)

// passwords is a template with one random password for each of some users.
const passwords = `{{- range until (int .Values.users) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: user-{{ . }}
data:
  password: {{ randAlphaNum 20 | b64enc }}
{{- end }}
`

// generatedRows returns the rows about a chart whose values are generated.
func (b *bench) generatedRows(temp string) []comparison {
	dir := filepath.Join(temp, "generated")
	identity, keyErr := age.GenerateX25519Identity()
	file := func(users int) string { return filepath.Join(dir, fmt.Sprint(users, ".yaml")) }
	ours := func(command string, users int) work {
		return work{dir: dir, commands: [][]string{{
			b.program, command, "chart", "--no-cache", "-n", "shop", "--set", fmt.Sprint("users=", users),
			"--generated", file(users), "--seal", identity.Recipient().String(),
		}}}
	}
	anew := func(users int) work {
		w := ours("generate", users)
		w.fresh = file(users)
		return w
	}
	prepare := func() error {
		err := errors.Join(keyErr, os.Setenv("SOPS_AGE_KEY", os.Getenv("SOPS_AGE_KEY")+"\n"+identity.String()),
			write(filepath.Join(dir, "chart", "Chart.yaml"), "{apiVersion: v2, name: users, version: 1.0.0}"),
			write(filepath.Join(dir, "chart", "templates", "passwords.yaml"), passwords))
		if err == nil {
			_, err = anew(100).measure()
		}
		return err
	}
	helm := work{dir: dir, commands: [][]string{{"helm", "template", "chart", "-n", "shop", "--set", "users=100"}}}
	return []comparison{
		{
			name: "verify of 100 generated values, against helm template",
			ours: ours("verify", 100), other: helm, ratio: 1.0 / 2, prepare: prepare,
		},
		{
			name: "generate of 1,000 values, against our 100",
			ours: anew(1000), other: anew(100), ratio: 1.0 / 12, prepare: prepare,
		},
	}
}
