package helm

import (
	"regexp"
	"strconv"
	"strings"

	"gitops-build/internal/fault"
)

var (
	// Helm's form for required, fail and parse errors.
	helmError = regexp.MustCompile(`(?s)^(execution|parse) error (?:at|in) \(([^:)]+)(?::(\d+))?[:\d]*\): (.*)$`)
	// Go's form, once for each level of include. Helm puts it on one line or on three.
	goError = regexp.MustCompile(`(?m)(?:template: |^)([^:\s]+):(\d+)[:\d]*\s+(?:executing "[^"]*" at )?`)
)

// explainTemplate gives the template and line at fault, and the cause once.
func (j *job) explainTemplate(err error) error {
	message := err.Error()
	var file, line string
	fix := "correct the template, or set the value that it reads"
	if match := helmError.FindStringSubmatch(message); match != nil {
		file, line, message = match[2], match[3], match[4]
		if fix = "set the values as the chart asks"; match[1] == "parse" {
			fix = "correct the template"
		}
	} else {
		for _, at := range goError.FindAllStringSubmatchIndex(err.Error(), -1) {
			// Text given to tpl has no file of its own.
			if name := err.Error()[at[2]:at[3]]; strings.Contains(name, "/") {
				file, line = name, err.Error()[at[4]:at[5]]
			}
			message = err.Error()[at[1]:]
		}
	}
	message = strings.TrimSpace(strings.Replace(message, ">:\n    ", ">: ", 1))
	if strings.Contains(message, helm4Only) {
		fix = "pass --helm-version 4, or set helmVersion: 4"
	}
	if file == "" {
		return fault.Errorf("%s", message).WithFix("%s", fix)
	}
	number, _ := strconv.Atoi(line)
	where := j.origin(file)
	if number > 0 {
		where += ":" + line
	}
	return fault.Errorf("%s: %s", where, message).At(j.origin(file), number).WithFix("%s", fix)
}

func explainSchema(err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf("the values break the chart's values.schema.json:\n%s", strings.TrimSpace(err.Error())).WithFix("correct those values")
}

func explainValues(err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf("the values do not fit the chart: %w", err).WithFix("give each subchart a mapping of values")
}

func explainDependencies(err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf("%w", err).WithFix("correct the dependencies in Chart.yaml, or their values")
}
