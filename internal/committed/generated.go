package committed

import (
	"bytes"
	"fmt"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/render"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/secret"
)

// GeneratedFile is a target's file of generated values, as it should be. The zero value is a target without one.
type GeneratedFile struct {
	target     config.Target
	generation render.Generation
	// content is nil if the file stays as it is.
	content []byte
}

// EncryptGenerated returns the file that records a Generation.
func (s Store) EncryptGenerated(t config.Target, g render.Generation) (GeneratedFile, error) {
	file := GeneratedFile{target: t, generation: g}
	switch {
	case g.File == nil && len(g.After) == 0:
		return file, nil
	case g.File == nil && len(t.Recipients) == 0:
		return file, fault.Errorf("its charts generate values, and there is no key to encrypt them for").
			WithFix("give --seal your age recipient and CI's, or your .sops.yaml")
	}
	if err := checkPlaces(g.After, g.State.Mask); err != nil {
		return file, err
	}
	plaintext, err := generated.Encode(g.After)
	if err != nil {
		return file, err
	}
	content, err := s.Keyring.Keys.Encrypt(secret.File{
		Plaintext: plaintext, EncryptedKeys: generated.EncryptedKeys,
		Recipients: t.Recipients, Path: t.Generated, Previous: g.File,
	})
	if !bytes.Equal(content, g.File) {
		file.content = content
	}
	return file, g.State.Mask.Error(err)
}

// checkPlaces fails if the place of a value has a secret in its name, since the file has places in the clear.
func checkPlaces(values []generated.Value, mask secret.Mask) error {
	for _, value := range values {
		for _, field := range value.Fields {
			place := field.Object + " " + field.Namespace + " " + field.Path
			if masked := mask.Text(place); masked != place {
				return fault.Errorf("a generated value ends up in %s, and the file would show that decrypted name",
					masked).WithFix("move the name to a values file that is not encrypted")
			}
		}
	}
	return nil
}

// CheckRotated fails if an object that was to be rotated has no value, since the user would believe it renewed.
func CheckRotated(objects []string, files []GeneratedFile) error {
	var recorded []generated.Value
	for _, file := range files {
		recorded = append(recorded, file.generation.Before...)
	}
	for _, object := range objects {
		if !slices.ContainsFunc(recorded, func(v generated.Value) bool { return v.EndsUpIn(object) }) {
			return fault.Errorf("no recorded value ends up in %s", object).
				WithFix("name an object as the file of generated values does")
		}
	}
	return nil
}

// WriteGenerated writes all the files that have changed, or none. It returns a line for each change.
func (s Store) WriteGenerated(files []GeneratedFile) ([]string, error) {
	var staged []disk.Staged
	var changes []string
	for _, file := range files {
		if file.target.Generated != "" {
			disk.RemoveLeftovers(file.target.Generated)
		}
		if file.generation.LacksDigests {
			changes = append(changes, file.target.Label+": run generate --add-digests once, "+
				"so that a chart upgrade which builds a password in another way is noticed")
		}
		if file.content == nil {
			continue
		}
		name := s.name(file.target.Generated)
		next, err := disk.Stage(file.target.Generated, bytes.NewReader(file.content))
		if err != nil {
			return nil, fault.Errorf("cannot write %s: %w", name, fault.Bare(err)).
				WithFix("check the directory's permissions")
		}
		defer next.Discard()
		staged = append(staged, next)
		g := file.generation
		for _, change := range append(generated.Changes(g.Before, g.After), "wrote "+name) {
			changes = append(changes, file.target.Label+": "+g.State.Mask.Text(change))
		}
	}
	for _, next := range staged {
		if err := next.Commit(); err != nil {
			return nil, fmt.Errorf("cannot write the generated values: %w", err)
		}
	}
	return changes, nil
}
