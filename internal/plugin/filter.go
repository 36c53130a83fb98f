package plugin

import (
	"context"

	"gitops-build/internal/manifest"
)

// Filter passes objects through a post-renderer: a program that reads and prints a YAML stream.
func (r Runner) Filter(ctx context.Context, command Command, drafts []manifest.Draft) ([]manifest.Draft, error) {
	stdout, err := r.Run(ctx, command, manifest.Finish(drafts).YAML(), len(drafts) > 0)
	if err != nil {
		return nil, err
	}
	filtered, err := manifest.Parse("the output of "+command.Name, stdout)
	if err != nil {
		return nil, err
	}
	before := map[manifest.ID]manifest.Draft{}
	for _, draft := range drafts {
		before[draft.ID()] = draft
	}
	for i, draft := range filtered {
		source, ok := before[draft.ID()]
		if !ok {
			source.Origin = command.Name
		}
		source.Fields = draft.Fields
		filtered[i] = source
	}
	return filtered, nil
}
