package testkit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"
)

// action is the part of action.yml that a runner acts on.
type action struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

type step struct {
	ID, If, Run, Uses string
	Dir               string `json:"working-directory"`
	Env, With         map[string]string
}

// runner stands in for GitHub's. It runs the action's scripts, and lists the actions that it uses in uses.log.
type runner struct {
	ts      *testscript.TestScript
	context map[string]string
}

// runAction runs action.yml, and writes its outputs to outputs.log as JSON.
func runAction(ts *testscript.TestScript, args []string) {
	var a action
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(Top(), "action.yml"))), &a))
	r := runner{ts: ts, context: map[string]string{
		"github.token": ts.Getenv("TOKEN"), "github.action_repository": "acme/gitops-build", "github.action_ref": ts.Getenv("REF"),
		"toJSON(matrix)": ts.Getenv("MATRIX"),
	}}
	for name, input := range a.Inputs {
		r.context["inputs."+name] = r.expand(input.Default)
	}
	for _, arg := range args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		if _, ok := a.Inputs[name]; !ok {
			ts.Fatalf("the action has no input %s", name)
		}
		r.context["inputs."+name] = value
	}
	temp := filepath.Join(ts.Getenv("WORK"), ".home", "runner")
	ts.Check(os.MkdirAll(temp, 0o777))
	for name, value := range map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": cmp.Or(ts.Getenv("ACTION_PATH"), Top()), "GITHUB_WORKSPACE": ts.MkAbs("."), "GITHUB_REPOSITORY": "acme/config",
		"RUNNER_TEMP": temp, "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64",
	} {
		ts.Setenv(name, value)
	}
	code := 0
	var uses strings.Builder
	for _, s := range a.Runs.Steps {
		switch {
		case code != 0 || !r.holds(s.If):
		case s.Run != "":
			code = r.run(s)
		default:
			fmt.Fprintln(&uses, s.Uses, r.expand(s.With["key"]))
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs("uses.log"), []byte(uses.String()), 0o666))
	if fmt.Sprint(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	outputs := map[string]string{}
	for name, output := range a.Outputs {
		outputs[name] = r.expand(output.Value)
	}
	ts.Check(os.WriteFile(ts.MkAbs("outputs.log"), []byte(Show(outputs)), 0o666))
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

func (r runner) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string { return r.context[strings.Fields(found)[1]] })
}

func (r runner) holds(condition string) bool {
	words := strings.Fields(condition)
	return len(words) == 0 || (r.context[words[0]] == strings.Trim(words[2], "'")) == (words[1] == "==")
}

func (r runner) run(s step) int {
	ts := r.ts
	if strings.Contains(s.Run, "${{") {
		ts.Fatalf("a script holds an expression, so an input could become code: %s", s.Run)
	}
	files := map[string]string{"GITHUB_OUTPUT": "output.log", "GITHUB_ENV": "env.log", "GITHUB_PATH": "path.log", "GITHUB_STEP_SUMMARY": "summary.log"}
	var command []string
	for name, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), nil, 0o666))
		command = append(command, name+"="+ts.MkAbs(file))
	}
	for name, value := range s.Env {
		command = append(command, name+"="+r.expand(value))
	}
	script := `cd "$0" && ` + s.Run
	code := exitCode(ts, "env", slices.Concat(command, []string{"bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script, cmp.Or(r.expand(s.Dir), ".")})...)
	for name, value := range pairs(ts.ReadFile("output.log")) {
		r.context["steps."+s.ID+".outputs."+name] = value
	}
	for name, value := range pairs(ts.ReadFile("env.log")) {
		ts.Setenv(name, value)
	}
	for dir := range strings.Lines(ts.ReadFile("path.log")) {
		ts.Setenv("PATH", strings.TrimSpace(dir)+string(filepath.ListSeparator)+ts.Getenv("PATH"))
	}
	return code
}

// pairs reads NAME=VALUE lines and NAME<<DELIMITER blocks.
func pairs(text string) map[string]string {
	found := map[string]string{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if name, delimiter, ok := strings.Cut(line, "<<"); ok {
			found[name], text, _ = strings.Cut(text, "\n"+delimiter+"\n")
		} else {
			name, value, _ := strings.Cut(line, "=")
			found[name] = value
		}
	}
	return found
}
