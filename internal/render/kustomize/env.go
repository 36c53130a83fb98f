package kustomize

import (
	"bytes"
	"regexp"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

var (
	quotedEnv    = regexp.MustCompile(`^\s*([\w.-]+)=(?:".*"|'.*')\s*$`)
	commentedEnv = regexp.MustCompile(`^\s*([\w.-]+)=.*\s#`)
)

// noteLiteralEnv notes the values of an env file that a shell or Docker Compose would read differently.
func (e *evaluator) noteLiteralEnv(file workspace.Content, lines []byte) {
	// The value of an encrypted file stays out of findings, and so does its shape.
	if !bytes.Equal(manifest.UTF8(file.Data), manifest.UTF8(lines)) {
		return
	}
	at := kustomization.Position{File: file.Name}
	for line := range bytes.Lines(manifest.UTF8(lines)) {
		at.Line++
		if match := quotedEnv.FindSubmatch(line); match != nil {
			e.report(at.Findingf(finding.EnvLiteral, "the quotes around the value of %s become part of it", match[1]).
				WithFix("remove the quotes, unless they are meant"))
		} else if match := commentedEnv.FindSubmatch(line); match != nil {
			e.report(at.Findingf(finding.EnvLiteral, "the comment after the value of %s becomes part of it", match[1]).
				WithFix("move the comment to a line of its own, unless the # is meant"))
		}
	}
}
