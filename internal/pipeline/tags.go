package pipeline

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/oci"
)

// destination returns where a target is published, its tags in order, and which of them are immutable.
func (p *Pipeline) destination(ctx context.Context, t config.Target) (location oci.Location, tags, immutable []string, err error) {
	if t.To == "" {
		return location, nil, nil, fault.Errorf("there is nowhere to publish it").At(t.File, t.Line).WithFix("give --to oci://host/repo, or set to in %s", config.FileName)
	}
	if location, err = oci.ParseLocation(t.To); err != nil {
		return location, nil, nil, err
	}
	templates := slices.Concat(t.Tag, t.ImmutableTag)
	if location.Tag != "" || len(templates) == 0 {
		templates = slices.Insert(templates, 0, cmp.Or(location.Tag, "latest"))
	}
	for i, template := range templates {
		tag, err := p.tagFor(ctx, t, template)
		if err != nil {
			return location, nil, nil, err
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
		if i >= len(templates)-len(t.ImmutableTag) {
			immutable = append(immutable, tag)
		}
	}
	return location, tags, immutable, nil
}

var (
	namesCommit = regexp.MustCompile(`\{(sha|shortSha|gitTag)\}`)
	// hasBuildMetadata finds a version such as 1.2.3+build.5, after it has been made a tag.
	hasBuildMetadata = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[\w.-]+?)?_[\w.-]+$`)
)

// checkTags warns of tags that would not mean what they seem to.
func (p *Pipeline) checkTags(ctx context.Context, r *rendered) error {
	_, tags, _, err := p.destination(ctx, r.target)
	for _, tag := range tags {
		if hasBuildMetadata.MatchString(tag) {
			r.report(finding.New(finding.TagMisleading, "the tag %s is not a version to Flux, which reads _ as + only for charts, so no semver range selects it", tag).
				WithFix("leave out the + and what follows it"))
		}
	}
	i := slices.IndexFunc(r.target.ImmutableTag, namesCommit.MatchString)
	if err != nil || i < 0 {
		return err
	}
	head, err := p.head(ctx, r.target)
	if head.Dirty {
		r.report(finding.New(finding.TagMisleading, "the immutable tag %s names a commit permanently, and the build's work tree has changes that the commit lacks", r.target.ImmutableTag[i]).
			WithFix("commit the changes, or have Git ignore the files that the job creates"))
	}
	return err
}
