package publish

import (
	"fmt"
	"regexp"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
)

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// ExpandTag fills in a tag's placeholders, and makes it valid for a registry. It
// asks for the head only if there is a placeholder.
func ExpandTag(template string, findHead FindHead) (string, error) {
	tag, branch := template, ""
	for _, name := range placeholder.FindAllString(template, -1) {
		head, err := findHead()
		if err != nil {
			return "", err
		}
		value, known := map[string]string{
			"{sha}": head.Commit, "{shortSha}": head.Commit[:min(len(head.Commit), 7)], "{branch}": head.Branch, "{gitTag}": head.Tag,
		}[name]
		switch {
		case !known:
			return "", fault.Errorf("the tag %s has the unknown placeholder %s", template, name).WithFix("use {name}, {sha}, {shortSha}, {branch} or {gitTag}")
		case value == "":
			return "", fault.Errorf("the tag %s needs %s, which is not known for this commit", template, name).WithFix("check out a commit that has it, or give the tag in full")
		}
		if branch = head.Branch; name != "{branch}" {
			tag = strings.ReplaceAll(tag, name, value)
		}
	}
	// A long branch gives way, so that the commit after it is kept.
	if count := strings.Count(tag, "{branch}"); count > 0 {
		room := max(1, (oci.MaxTagLength-len(tag))/count+len("{branch}"))
		tag = strings.ReplaceAll(tag, "{branch}", fmt.Sprintf("%.*s", room, branch))
	}
	if tag = oci.ValidTag(tag); tag == "" {
		return "", fault.Errorf("%q cannot be made a tag", template).WithFix("give letters and digits; is a variable unset?")
	}
	return tag, nil
}
