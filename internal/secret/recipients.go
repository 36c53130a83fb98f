package secret

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/version"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Recipients says who can open what is encrypted. Each entry is an age recipient, or the absolute path of a SOPS config.
type Recipients []string

// Config returns the path of the SOPS config, or "".
func (r Recipients) Config() string {
	if i := slices.IndexFunc(r, disk.HasYAMLName); i >= 0 {
		return r[i]
	}
	return ""
}

// Check fails unless each entry is usable. It never repeats one, which may be a private key given by mistake.
func (r Recipients) Check() error {
	for _, entry := range r {
		if disk.HasYAMLName(entry) && entry != r.Config() {
			return fault.Errorf("seal names more than one SOPS config").WithFix("keep one, with a creation rule for each target")
		}
		if _, err := age.MasterKeyFromRecipient(entry); err != nil && !disk.HasYAMLName(entry) {
			return fault.Errorf("a value of seal is neither an age recipient nor the path of a .sops.yaml").
				WithFix("give the public key, which starts with age1; `age-keygen -y KEYFILE` prints it")
		}
	}
	return nil
}

// metadata returns the keys for a file. In a SOPS config, the creation rule for the first of its paths that has one counts.
func (r Recipients) metadata(paths []string) (sops.Metadata, error) {
	metadata := sops.Metadata{KeyGroups: []sops.KeyGroup{nil}, Version: version.Version}
	if file := r.Config(); file != "" {
		rule, err := creationRule(file, paths)
		if err != nil {
			return metadata, err
		}
		if metadata.KeyGroups = rule.KeyGroups; len(rule.KeyGroups) > 1 {
			metadata.ShamirThreshold = rule.ShamirThreshold
		}
	}
	for _, entry := range slices.Compact(slices.Sorted(slices.Values(r))) {
		if disk.HasYAMLName(entry) || slices.Contains(recipients(metadata), entry) {
			continue
		}
		if len(metadata.KeyGroups) > 1 {
			return metadata, fault.Errorf("the creation rule has several key groups, so seal cannot add a recipient to it").WithFix("add the recipient to one of the groups")
		}
		key, err := age.MasterKeyFromRecipient(entry)
		if err != nil {
			return metadata, err
		}
		metadata.KeyGroups[0] = append(metadata.KeyGroups[0], key)
	}
	return metadata, nil
}

// ErrConfig is wrapped by each error about a SOPS config.
var ErrConfig = errors.New("cannot seal")

var privateKey = regexp.MustCompile(`(?i)AGE-SECRET-KEY-[\w-]+`)

func creationRule(file string, paths []string) (*config.Config, error) {
	// SOPS matches a path from the config's directory, so both must be spelled alike.
	dir, name := disk.Real(filepath.Dir(file)), filepath.Base(file)
	if err := disk.WriteOut(file); err != nil {
		return nil, err
	}
	for _, path := range paths {
		rule, err := config.LoadCreationRuleForFile(filepath.Join(dir, name), disk.Real(path), nil)
		switch {
		case err != nil && strings.Contains(err.Error(), "no matching creation rules"), err == nil && rule == nil:
			continue
		case err != nil:
			data, _ := disk.ReadFile(file) // If it cannot be read, err says so.
			if _, syntaxErr := (manifest.Document{File: name, Line: 1, Text: data}).Nodes(); syntaxErr != nil {
				return nil, fault.Errorf("%w with %w", ErrConfig, syntaxErr).WithFix("%s", fault.Fix(syntaxErr))
			}
			return nil, fault.Errorf("%w with %s: %s", ErrConfig, name, privateKey.ReplaceAllString(oneLine(err), Hidden)).WithFix("correct the file, so that sops can encrypt with it")
		case len(rule.KeyGroups) == 0 || slices.ContainsFunc(rule.KeyGroups, func(group sops.KeyGroup) bool { return len(group) == 0 }):
			return nil, fault.Errorf("%w with %s: its creation rule for %s has no keys", ErrConfig, name, disk.Rel(dir, path)).WithFix("give the rule the cluster's key")
		case len(rule.KeyGroups) > 1 && rule.ShamirThreshold != 0 && (rule.ShamirThreshold < 2 || rule.ShamirThreshold > len(rule.KeyGroups)):
			return nil, fault.Errorf("%w with %s: its creation rule for %s has a shamir_threshold that its key groups cannot meet", ErrConfig, name, disk.Rel(dir, path)).
				WithFix("give a number from 2 to %d", len(rule.KeyGroups))
		}
		return rule, nil
	}
	return nil, fault.Errorf("%w with %s: no creation rule matches %s", ErrConfig, name, disk.Rel(dir, paths[len(paths)-1])).
		WithFix("add a rule whose path_regex matches that path, or one without a path_regex")
}

// newTree returns an empty tree, and its data key. The values under encryptedKeys will be encrypted.
func newTree(metadata sops.Metadata, encryptedKeys string) (sops.Tree, []byte, error) {
	metadata.EncryptedRegex = encryptedKeys
	tree := sops.Tree{Metadata: metadata}
	dataKey, errs := tree.GenerateDataKey()
	if len(errs) > 0 {
		return tree, nil, fault.Errorf("%s", oneLine(errors.Join(errs...))).
			WithFix("check that this job has each public key, and may encrypt with each key service")
	}
	return tree, dataKey, nil
}
