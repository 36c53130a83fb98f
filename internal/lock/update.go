package lock

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
)

// Mode says what becomes of the entries that a file has already.
type Mode int

// The modes of Save.
const (
	// Add keeps them all as they are.
	Add Mode = iota
	// Move keeps those for which there is no new pin.
	Move
	// Replace drops them, unless the new pins are partial.
	Replace
)

// Save puts pins in the file at path, and returns a line for each entry that came, went or moved. It reads the file
// afresh, since another run may have written it. A file whose entries stay the same is left as it is.
func Save(ctx context.Context, path string, pins Pins, mode Mode) ([]string, error) {
	release, err := disk.Lock(ctx, filepath.Dir(disk.Real(path)))
	if err != nil {
		return nil, err
	}
	defer release()
	disk.RemoveLeftovers(path)
	old, err := Read(path)
	if err != nil {
		return nil, err
	}
	if mode == Replace && pins.IsPartial {
		mode = Move
	}
	switch mode {
	case Add:
		pins = Join(old.pins(), pins)
	case Move:
		pins = Join(pins, old.pins())
	case Replace:
		pins = Join(pins)
	}
	lines := slices.Concat(changes(old.pins().Charts, pins.Charts), changes(old.pins().Remotes, pins.Remotes))
	if old != nil && len(lines) == 0 && slices.Equal(old.Charts, pins.Charts) {
		return nil, nil
	}
	for i, line := range lines {
		lines[i] = hiddenField.ReplaceAllString(line, manifest.Hidden)
	}
	return lines, (&File{Version: formatVersion, Pins: pins}).write(path)
}

var hiddenField = regexp.MustCompile(hashPrefix + `[0-9a-f]+`)

func changes[E entry](before, after []E) []string {
	var lines []string
	old := byKey(before)
	for _, e := range after {
		was, existed := old[e.key()]
		switch {
		case !existed:
			lines = append(lines, e.pinned())
		case was != e:
			lines = append(lines, fmt.Sprintf("moved %s from %s to %s", e.subject(), was.answer(), e.answer()))
		}
	}
	kept := byKey(after)
	for _, e := range before {
		if _, isKept := kept[e.key()]; !isKept {
			lines = append(lines, fmt.Sprintf("dropped %s %s", e.subject(), e.answer()))
		}
	}
	return lines
}

func (c Chart) pinned() string {
	return fmt.Sprintf("pinned %s %s from %s", c.Name, c.Resolved, c.Repository)
}

func (r Remote) pinned() string { return fmt.Sprintf("pinned %s at %s", r.subject(), r.answer()) }
