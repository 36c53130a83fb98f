package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"filippo.io/age"

	"gitops-build/internal/secret"
)

// generateSecretValues writes plain.yaml and encrypted.yaml, which give kube-prometheus-stack the
// same n values for a Secret. It puts their key in the environment, and returns its recipient.
func generateSecretValues(dir string, n int) (string, error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", err
	}
	values := "grafana:\n  adminPassword: " + rand.Text() + "\n  envRenderSecret:\n"
	for i := range n - 1 {
		values += fmt.Sprintf("    TOKEN_%d: %s\n", i, rand.Text()[:8+i%19])
	}
	recipient := identity.Recipient().String()
	encrypted, err := new(secret.Keys).Encrypt(secret.File{Plaintext: []byte(values), Recipients: []string{recipient}})
	return recipient, errors.Join(err, os.Setenv("SOPS_AGE_KEY", identity.String()),
		write(filepath.Join(dir, "plain.yaml"), values), write(filepath.Join(dir, "encrypted.yaml"), string(encrypted)))
}
