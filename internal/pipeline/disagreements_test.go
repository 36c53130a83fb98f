package pipeline

import (
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/finding"
)

func TestHowTheCommandsJudgeAFinding(t *testing.T) {
	var plain, published, sealed, committed config.Target
	published.To = "oci://registry.example.com/shop"
	sealed.Recipients = []string{"age1example"}
	committed.Manifests = "rendered"
	for _, test := range []struct {
		code finding.Code
		situation
		want finding.Severity
	}{
		{finding.HelmReleaseExpanded, situation{command: buildCommand}, finding.Note},
		{finding.HelmReleaseExpanded, situation{command: pushCommand}, finding.Error},
		{finding.HelmReleaseExpanded, situation{verifyCommand, published, false}, finding.Warning},
		{finding.HelmReleaseExpanded, situation{verifyCommand, published, true}, finding.Note},
		{finding.GitIgnored, situation{verifyCommand, plain, false}, finding.Warning},
		{finding.GitIgnored, situation{verifyCommand, published, false}, finding.Error},
		{finding.GitIgnored, situation{command: pushCommand}, finding.Error},
		{finding.PlaintextSecret, situation{verifyCommand, plain, false}, finding.Warning},
		{finding.PlaintextSecret, situation{verifyCommand, sealed, false}, finding.Error},
		{finding.PlaintextSecret, situation{verifyCommand, committed, false}, finding.Warning},
		{finding.PlaintextSecret, situation{updateCommand, committed, false}, finding.Error},
		{finding.PlaintextSecret, situation{command: pushCommand}, finding.Error},
		{finding.PlaintextSecret, situation{command: diffCommand}, finding.Off},
		{finding.SecretUntraced, situation{command: diffCommand}, finding.Warning},
		{finding.DangerousRemoval, situation{command: diffCommand}, finding.Off},
		{finding.DangerousRemoval, situation{command: promoteCommand}, finding.Warning},
		{finding.VariableUnknown, situation{command: verifyCommand}, finding.Off},
		{finding.NamespaceMissing, situation{command: postRenderCommand}, finding.Off},
		{finding.EmptyOutput, situation{command: generateCommand}, finding.Off},
		{finding.EmptyOutput, situation{command: diffCommand}, finding.Error},
	} {
		got := finding.Off
		if judged := test.policy().Judge(finding.List{finding.New(test.code, "text")}); len(judged) > 0 {
			got = judged[0].Severity
		}
		if got != test.want {
			t.Errorf("%s in %s with to %q: got %s, want %s", test.code, test.command, test.target.To, got, test.want)
		}
	}
}

func TestPushTurnsNoCheckOfWhatItStoresOff(t *testing.T) {
	policy := situation{command: pushCommand}.policy()
	for _, kind := range finding.Kinds() {
		// An artifact leaves its variables to Flux.
		if policy.IsOff(kind.Code) && kind.Code != finding.VariableUnknown {
			t.Errorf("%s is off", kind.Code)
		}
	}
}
