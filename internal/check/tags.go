package check

import (
	"regexp"

	"gitops-build/internal/finding"
)

func init() { register("tags", Export, misleadingTags, finding.TagMisleading) }

// hasBuildMetadata matches a version such as 1.2.3+build.5, after it has been made a tag.
var hasBuildMetadata = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[\w.-]+?)?_[\w.-]+$`)

// misleadingTags reports the tags that would not mean what they seem to.
func misleadingTags(p *Pass) error {
	for _, tag := range p.Export.Tags {
		if hasBuildMetadata.MatchString(tag) {
			p.Report(finding.New(finding.TagMisleading, "the tag %s is not a version to Flux, "+
				"which reads _ as + only for charts, so no semver range selects it", tag).
				WithFix("leave out the + and what follows it"))
		}
	}
	if p.Export.CommitTag != "" && p.Export.IsDirty {
		p.Report(finding.New(finding.TagMisleading, "the immutable tag %s names a commit permanently, "+
			"and the build's work tree has changes that the commit lacks", p.Export.CommitTag).
			WithFix("commit the changes, or have Git ignore the files that the job creates"))
	}
	return nil
}
