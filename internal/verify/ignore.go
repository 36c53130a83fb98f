package verify

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
)

// rule is an ignore rule, with a count of what it has hidden.
type rule struct {
	config.Ignore
	tokens []token
	hits   int
}

// token is one part of a rule's path.
type token struct {
	text string
	// isBare is true outside brackets, where a key with dots is several tokens.
	isBare bool
}

var tokenPattern = regexp.MustCompile(`\[("(?:\\.|[^"\\])*")\]|\['([^']*)'\]|\[([^\]]*)\]|([^.\[]+)`)

func parseRules(ignores []config.Ignore) []*rule {
	rules := make([]*rule, len(ignores))
	for i, ignore := range ignores {
		rules[i] = &rule{Ignore: ignore}
		for _, m := range tokenPattern.FindAllStringSubmatch(ignore.Path, -1) {
			quoted, _ := strconv.Unquote(m[1]) // No match, or a bad escape, gives "".
			rules[i].tokens = append(rules[i].tokens, token{text: cmp.Or(quoted, m[2], m[3], strings.TrimSuffix(m[4], `\`)), isBare: m[4] != ""})
		}
	}
	return rules
}

func (r *rule) selects(object *manifest.Object) bool {
	fits := func(pattern, text string) bool { return pattern == "" || manifest.Matches(pattern, text) }
	return object != nil && fits(r.Kind, object.ID.Kind) && fits(r.Namespace, object.ID.Namespace) && fits(r.Name, object.ID.Name)
}

// covers reports whether path is at or under the rule's. A path that has no
// token, such as ".", covers nothing.
func (r *rule) covers(path manifest.Path) bool {
	return r.Path == "" || len(r.tokens) > 0 && matchPath(r.tokens, path)
}

func matchPath(tokens []token, path manifest.Path) bool {
	if len(tokens) == 0 || len(path) == 0 {
		return len(tokens) == 0
	}
	step, text := path[0], tokens[0].text
	if step.IsItem {
		fits := manifest.Matches(text, step.Key) || manifest.Matches("name="+text, step.Key) && !tokens[0].isBare ||
			text == strconv.Itoa(step.Index)
		// A rule may leave out the item, to mean each one.
		return fits && matchPath(tokens[1:], path[1:]) || tokens[0].isBare && matchPath(tokens, path[1:])
	}
	for n := 1; ; n++ {
		if manifest.Matches(text, step.Key) && matchPath(tokens[n:], path[1:]) {
			return true
		}
		if n == len(tokens) || !tokens[0].isBare || !tokens[n].isBare {
			return false
		}
		text += "." + tokens[n].text
	}
}
