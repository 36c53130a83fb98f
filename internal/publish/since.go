package publish

import (
	"context"

	"gitops-build/internal/ci"
	"gitops-build/internal/git"
	"gitops-build/internal/oci"
)

// Replaced returns the commit that a destination is given, and the commit of each artifact that its tags point at now.
// If none of the tags exists, the one earlier commit is "".
func (p *Publisher) Replaced(ctx context.Context, d Destination) (commit string, earlier []string, _ error) {
	head, err := d.head()
	if err != nil || head.Commit == "" {
		return "", nil, err
	}
	repo, err := oci.Open(ctx, d.Location, p.Access)
	if err != nil {
		return "", nil, err
	}
	isFirst := true
	for _, tag := range d.Tags {
		artifact, err := repo.Fetch(repo.ForPush(ctx), tag)
		if oci.IsNotFound(err) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		isFirst = false
		if replaced := ci.HeadAt(artifact.Revision(), git.Head{}); replaced.Commit != "" {
			earlier = append(earlier, replaced.Commit)
		}
	}
	if isFirst {
		earlier = []string{""}
	}
	return head.Commit, earlier, nil
}
