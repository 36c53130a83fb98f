package testkit

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/host"
)

// needsOwnProcess reports whether a command asks for a process with OWN_PROCESS, or has settings that Go reads once.
func needsOwnProcess(h host.Host) bool {
	return h.Getenv("OWN_PROCESS") != "" || h.Getenv("HTTPS_PROXY") != "" || h.Getenv("PATH") != os.Getenv("PATH")
}

// libraryVariables holds the prefixes of the variables that libraries read from the process, and not from a host.Host.
var libraryVariables = []string{
	"SOPS_AGE_", "SOPS_GPG_", "GNUPGHOME", "VAULT_", "DOCKER_CONFIG", "HELM_", "KUSTOMIZE_PLUGIN_HOME", "XDG_",
}

// libraryVariablesIn returns the names of those that an environment sets.
func libraryVariablesIn(environment []string) []string {
	var names []string
	for _, entry := range environment {
		name, _, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(libraryVariables, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			names = append(names, name)
		}
	}
	return names
}

// process guards the environment and the working directory of this process.
var process sync.RWMutex

// lendProcess lets libraries see the variables of one command, and no other's. A command that sets some has the
// process to itself, in its own directory, since they may hold relative paths. The others run side by side.
func lendProcess(h host.Host) (giveBack func() error, err error) {
	names := libraryVariablesIn(h.Environ())
	if len(names) == 0 {
		process.RLock()
		return func() error {
			process.RUnlock()
			return nil
		}, nil
	}
	process.Lock()
	giveBack = func() error {
		defer process.Unlock()
		return Isolate(os.Getenv("HOME"))
	}
	errs := []error{os.Chdir(h.Dir)}
	for _, name := range names {
		errs = append(errs, os.Setenv(name, h.Getenv(name)))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(err, giveBack())
	}
	return giveBack, nil
}

// Isolate keeps the keys and logins of the machine from the commands that run in this process.
// home must be an empty directory. It becomes the working directory too, so that a stray write shows there.
func Isolate(home string) error {
	errs := []error{os.Setenv("HOME", home), os.Chdir(home)}
	for _, name := range libraryVariablesIn(os.Environ()) {
		errs = append(errs, os.Unsetenv(name))
	}
	return errors.Join(errs...)
}
