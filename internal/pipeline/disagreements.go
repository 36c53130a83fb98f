package pipeline

import (
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/report"
)

// command is what a run does.
type command string

const (
	buildCommand      command = "build"
	fluxCommand       command = "flux"
	generateCommand   command = "generate"
	lockCommand       command = "lock"
	postRenderCommand command = "post-render"
	verifyCommand     command = "verify"
	updateCommand     command = "verify --update"
	diffCommand       command = "diff"
	pushCommand       command = "push"
	promoteCommand    command = "promote"
	listCommand       command = "list"
)

// reported returns the kind of report that the command has. Those that print none count as build.
func (c command) reported() report.Command {
	switch c {
	case fluxCommand, generateCommand, lockCommand, postRenderCommand:
		return report.Build
	case updateCommand:
		return report.Verify
	}
	return report.Command(c)
}

// situation is all that the severity of a finding may depend on.
type situation struct {
	command command
	target  config.Target
	// expandsByFlag is true if the command line expands HelmReleases, which says nothing of how they are pushed.
	expandsByFlag bool
}

func (s situation) is(commands ...command) bool { return slices.Contains(commands, s.command) }

// verifiesAPush reports whether verify looks at a target that is published.
func (s situation) verifiesAPush() bool {
	return s.is(verifyCommand, updateCommand) && s.target.To != ""
}

// verifiesNoExport reports whether verify looks at objects that are neither written, sealed nor published.
func (s situation) verifiesNoExport() bool {
	t := s.target
	writesNothing := s.is(verifyCommand) || s.is(updateCommand) && t.Manifests == ""
	return writesNothing && t.To == "" && len(t.Recipients) == 0
}

// disagreement gives some codes another severity than the table of findings does.
type disagreement struct {
	codes    []finding.Code
	severity finding.Severity
	when     func(situation) bool
}

// disagreements is every case in which the commands judge a finding differently. The last row that applies counts.
// No check and no stage knows the command, so deleting a row is all that it takes to make them agree.
var disagreements = []disagreement{
	{codes(finding.HelmReleaseExpanded), finding.Note, notIn(pushCommand)},
	{codes(finding.HelmReleaseExpanded), finding.Warning, func(s situation) bool {
		return s.verifiesAPush() && !s.expandsByFlag
	}},
	{codes(finding.GitIgnored), finding.Error, in(pushCommand)},
	{codes(finding.GitIgnored), finding.Error, situation.verifiesAPush},
	{codes(finding.PlaintextSecret, finding.SecretUntraced), finding.Warning, situation.verifiesNoExport},
	{codes(finding.PlaintextSecret), finding.Off, in(diffCommand)},
	{codes(finding.SecretUntraced), finding.Warning, in(diffCommand)},
	// A diff lists these among its dangers.
	{codes(finding.DangerousRemoval, finding.ImmutableChanged), finding.Off, notIn(pushCommand, promoteCommand)},
	{codes(finding.StageMoved), finding.Off, in(buildCommand, updateCommand)},
	{codes(finding.VariableUnreplaced), finding.Off, in(diffCommand)},
	// A report lists these as unchecked.
	{codes(finding.VariableUnknown), finding.Off, notIn(buildCommand, fluxCommand)},
	// Helm gives the objects their namespace afterwards.
	{codes(finding.NamespaceMissing), finding.Off, in(postRenderCommand)},
	{allExcept(finding.UnstableOutput, finding.CertificateExpiring), finding.Off, in(generateCommand)},
}

// policy returns how the target's findings are judged.
func (s situation) policy() finding.Policy {
	policy := finding.Policy{Strict: s.target.Strict, Allow: s.target.Allow}
	policy.Severities = map[finding.Code]finding.Severity{}
	for _, row := range disagreements {
		if !row.when(s) {
			continue
		}
		for _, code := range row.codes {
			policy.Severities[code] = row.severity
		}
	}
	return policy
}

func codes(list ...finding.Code) []finding.Code { return list }

func allExcept(kept ...finding.Code) []finding.Code {
	var others []finding.Code
	for _, kind := range finding.Kinds() {
		if !slices.Contains(kept, kind.Code) {
			others = append(others, kind.Code)
		}
	}
	return others
}

func in(commands ...command) func(situation) bool {
	return func(s situation) bool { return s.is(commands...) }
}

func notIn(commands ...command) func(situation) bool {
	return func(s situation) bool { return !s.is(commands...) }
}
