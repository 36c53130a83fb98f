package helm

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/secret"
)

// secretData holds the decoded text of each key of a release's Secrets.
type secretData map[generated.Field]string

func (j *job) secretDataOf(documents []Document) secretData {
	data := secretData{}
	for _, draft := range Drafts(documents) {
		id := draft.ID()
		if !id.IsCore("Secret") {
			continue
		}
		field := generated.Field{Object: "Secret/" + id.Name, Namespace: cmp.Or(id.Namespace, j.namespace())}
		for _, top := range []string{"data", "stringData"} {
			for key, value := range manifest.GetMap(draft.Fields, top) {
				field.Path = manifest.Path{manifest.Key(top), manifest.Key(key)}.String()
				data[field] = fmt.Sprint(value)
				if top == "data" {
					data[field] = decodeOrKeep(data[field])
				}
			}
		}
	}
	return data
}

// at returns the text of a field, or "".
func (d secretData) at(f generated.Field) string {
	return d[generated.Field{Object: f.Object, Namespace: f.Namespace, Path: f.Path}]
}

// passwordOf returns the key that a call fills, or "". Of several it prefers one that holds the bare answer.
func (d secretData) passwordOf(c located, answer generated.Answer) string {
	password := ""
	for _, field := range c.whole {
		text := d.at(field)
		// The user name in an encoded login may change.
		decoded := decodeOrKeep(text)
		isLogin := decoded != text && decoded != answer.Text && strings.Contains(decoded, answer.Text)
		if text == answer.Text || password == "" && !isLogin {
			password = text
		}
	}
	return password
}

// startingWith returns the text of each key that a recorded value was at the start of, and that still exists.
func (d secretData) startingWith(recorded generated.Value) []string {
	var texts []string
	for _, field := range recorded.Fields {
		if text := d.at(field); text != "" && field.Label == "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// keeps reports whether the output still has the password that a value was recorded with.
func (d secretData) keeps(recorded generated.Value, documents []Document) bool {
	isPassword := func(text string) bool { return digestOf(text) == recorded.Digest }
	if own := d.startingWith(recorded); len(own) > 0 {
		return slices.ContainsFunc(own, isPassword)
	}
	// It has moved. A bare one may also have become a part of a longer text, or have left its Secret.
	return slices.ContainsFunc(slices.Collect(maps.Values(d)), isPassword) ||
		isPassword(recorded.Text) && d.shows(recorded.Text, documents)
}

func digestOf(password string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(password))) }

// settle looks at what the templates have made of the answers. It fails if that is no longer the password that was
// recorded. It gives the other values their digests, and tells the vault the tokens that are built from pieces.
func (a *answers) settle(data secretData, documents []Document) error {
	a.tokens = map[callID]string{}
	for i, value := range a.used {
		id := a.users[i]
		if value.Digest != "" && !data.keeps(*a.recorded[id], documents) {
			return generated.ErrReplaced(*a.recorded[id])
		}
		password := data.passwordOf(a.landings[id], value.Answer)
		if password != "" && value.Digest == "" {
			a.used[i].Digest = digestOf(password)
		}
		if password != "" && password != value.Text && a.landings[id].isShared {
			a.tokens[id] = a.vault.Track(secret.Source{File: a.file, Key: value.String()}, password)
		}
	}
	return nil
}

// checkAbandoned fails if the chart now fills the key of a recorded password by itself, and not by chance.
// A password that the user's values or the cluster give is their decision.
func (j *job) checkAbandoned(data secretData, output *Output) error {
	given := fmt.Sprint(j.Values)
	for _, recorded := range j.generated.Values {
		hasCall := slices.ContainsFunc(output.located, func(c located) bool { return c.SharesSecretKey(recorded) })
		texts := data.startingWith(recorded)
		if recorded.Release != j.label || recorded.Digest == "" || hasCall || len(texts) == 0 {
			continue
		}
		isGiven := func(text string) bool {
			encoded := base64.StdEncoding.EncodeToString([]byte(text))
			return output.lookups.foundSecret || strings.Contains(given, text) || strings.Contains(given, encoded)
		}
		if !data.keeps(recorded, output.documents) && !slices.ContainsFunc(texts, isGiven) {
			return generated.ErrReplaced(recorded)
		}
	}
	return nil
}

// checkPasswords is settle and checkAbandoned, for a render whose values are the true ones.
func (j *job) checkPasswords(answers *answers, output *Output) error {
	if j.generated == nil || j.vault.HasPlaceholders() || j.vault.Alters() {
		return nil
	}
	data := j.secretDataOf(output.documents)
	err := cmp.Or(answers.settle(data, output.documents), j.checkAbandoned(data, output))
	output.tokens = answers.tokens
	return err
}

// shows reports whether a text is anywhere in a release's output.
func (d secretData) shows(text string, documents []Document) bool {
	for _, held := range d {
		if strings.Contains(held, text) {
			return true
		}
	}
	return slices.ContainsFunc(documents, func(document Document) bool {
		return strings.Contains(string(document.Whole.Text), text)
	})
}

// isPiece reports whether an answer is a few characters of a token, and too short to be searched for by itself.
func (a *answers) isPiece(id callID, answer generated.Answer) bool {
	const pieceLength = 4
	landing := a.landings[id]
	isElsewhere := len(slices.DeleteFunc(slices.Clone(landing.Fields), generated.Field.IsChecksum)) > len(landing.whole)
	return landing.isShared && len(answer.Text) <= pieceLength && !isElsewhere
}
