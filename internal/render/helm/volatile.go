package helm

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// volatile lists the template functions that may answer the same question
// differently: by the clock, by chance, or by the order of a map. The date
// functions take the clock for an argument that is no time.
var volatile = []string{
	"now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone", "durationRound",
	"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
	"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	"keys", "values",
}

// A second render is needed only if the first calls one of those. Helm's engine
// takes no functions from outside, so each action that names one gets a probe
// before it: a lookup that prints nothing, and that noCluster knows.
const (
	probeVersion = "gitops-build/volatile"
	probe        = ` if lookup "` + probeVersion + `" "" "" "" }}{{ end }}`
)

// withProbes returns the chart to render, and whether it may vary where no probe
// can tell: in files and values, which may reach tpl but must not be changed.
func (j *job) withProbes() (*helmchart.Chart, bool) {
	unwatched := valueMayVary(valuesOf(j.values))
	watched := copyTree(j.chart)
	chart.Each(watched, func(c *helmchart.Chart) {
		c.Templates = slices.Clone(c.Templates)
		for i, file := range c.Templates {
			s := scanFile(file)
			c.Templates[i], unwatched = s.probed, unwatched || s.unwatched
		}
		unwatched = unwatched || slices.ContainsFunc(c.Files, func(file *helmchart.File) bool { return scanFile(file).probed != file })
	})
	return watched, unwatched
}

type scan struct {
	// probed is the file itself if it names no volatile function.
	probed    *helmchart.File
	unwatched bool
}

// scans holds a scan by file. Every render of a chart shares its files.
var scans sync.Map

func scanFile(file *helmchart.File) scan {
	if known, ok := scans.Load(file); ok {
		return known.(scan)
	}
	s := scan{probed: file}
	for _, start := range slices.Backward(volatileActions(file.Data)) {
		text, action := s.probed.Data, file.Data[start+len("{{"):]
		open := "{{"
		if len(action) > 1 && action[0] == '-' && action[1] <= ' ' {
			open = "{{-"
		}
		// A probe before an else would lie in the branch that is not taken.
		s.unwatched = s.unwatched || bytes.HasPrefix(bytes.TrimLeft(action, actionStart), []byte("else"))
		s.probed = &helmchart.File{Name: file.Name, Data: slices.Concat(text[:start], []byte(open+probe), text[start:])}
	}
	scans.Store(file, s)
	return s
}

const actionStart = "- \t\r\n"

func valueMayVary(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "{{") && len(volatileActions([]byte(value))) > 0
	case []any:
		return slices.ContainsFunc(value, valueMayVary)
	case manifest.Map:
		for key, child := range value {
			if valueMayVary(key) || valueMayVary(child) {
				return true
			}
		}
	}
	return false
}

// volatileActions returns where each action starts that names a volatile function.
func volatileActions(text []byte) []int {
	var starts []int
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte("{{"))
		if i < 0 {
			return starts
		}
		found, size := scanAction(text[at+i+len("{{"):])
		if found {
			starts = append(starts, at+i)
		}
		at += i + len("{{") + size
	}
}

// scanAction reads up to the "}}" that ends an action.
func scanAction(text []byte) (found bool, size int) {
	if comment, ok := bytes.CutPrefix(bytes.TrimLeft(text, actionStart), []byte("/*")); ok {
		return false, len(text) - len(comment) + max(0, bytes.Index(comment, []byte("*/")))
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case bytes.HasPrefix(text[i:], []byte("}}")):
			return found, i
		case isQuote(c):
			literal := text[i : i+literalSize(text[i:])]
			// Its quotes are escaped, so a template in a string is not read closely.
			if bytes.Contains(literal, []byte("{{")) {
				found = found || slices.ContainsFunc(volatile, func(name string) bool { return bytes.Contains(literal, []byte(name)) })
			}
			i += len(literal) - 1
		case isNameByte(c):
			start := i
			for i+1 < len(text) && isNameByte(text[i+1]) {
				i++
			}
			if name := string(text[start : i+1]); slices.Contains(volatile, name) && (name != "keys" || !isSorted(text[i+1:])) {
				found = true
			}
		}
	}
	return found, len(text)
}

// isSorted reports whether the arguments in text are piped straight to sortAlpha.
func isSorted(text []byte) bool {
	rest, isPiped := bytes.CutPrefix(text[commandSize(text):], []byte("|"))
	return isPiped && bytes.HasPrefix(bytes.TrimSpace(rest), []byte("sortAlpha"))
}

func isQuote(c byte) bool { return c == '"' || c == '`' || c == '\'' }

// literalSize returns the length of the string or character that text starts with.
func literalSize(text []byte) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] != '`' {
			i++
		}
	}
	return len(text)
}

// isNameByte includes what starts a field or a variable, which is no function.
func isNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '.' || c == '$'
}
