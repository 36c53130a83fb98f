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
		{finding.HelmReleaseExpanded, situation{command: commandBuild}, finding.Note},
		{finding.HelmReleaseExpanded, situation{command: commandPush}, finding.Error},
		{finding.HelmReleaseExpanded, situation{commandVerify, published, false}, finding.Warning},
		{finding.HelmReleaseExpanded, situation{commandVerify, published, true}, finding.Note},
		{finding.GitIgnored, situation{commandVerify, plain, false}, finding.Warning},
		{finding.GitIgnored, situation{commandVerify, published, false}, finding.Error},
		{finding.GitIgnored, situation{command: commandPush}, finding.Error},
		{finding.PlaintextSecret, situation{commandVerify, plain, false}, finding.Warning},
		{finding.PlaintextSecret, situation{commandVerify, sealed, false}, finding.Error},
		{finding.PlaintextSecret, situation{commandVerify, committed, false}, finding.Warning},
		{finding.PlaintextSecret, situation{commandUpdate, committed, false}, finding.Error},
		{finding.PlaintextSecret, situation{command: commandPush}, finding.Error},
		{finding.PlaintextSecret, situation{command: commandDiff}, finding.Off},
		{finding.SecretUntraced, situation{command: commandDiff}, finding.Warning},
		{finding.DangerousRemoval, situation{command: commandDiff}, finding.Off},
		{finding.DangerousRemoval, situation{command: commandPromote}, finding.Warning},
		{finding.VariableUnknown, situation{command: commandVerify}, finding.Off},
		{finding.NamespaceMissing, situation{command: commandPostRender}, finding.Off},
		{finding.EmptyOutput, situation{command: commandGenerate}, finding.Off},
		{finding.EmptyOutput, situation{command: commandDiff}, finding.Error},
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
	policy := situation{command: commandPush}.policy()
	for _, kind := range finding.Kinds() {
		// An artifact leaves its variables to Flux.
		if policy.IsOff(kind.Code) && kind.Code != finding.VariableUnknown {
			t.Errorf("%s is off", kind.Code)
		}
	}
}
