package helm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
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
		if text := d.at(field); password == "" || text == answer.Text {
			password = text
		}
	}
	return password
}

func digestOf(password string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(password))) }

// settle looks at what the templates have made of the answers. It fails if that is no longer the password that was
// recorded. It gives the other values their digests, and tells the vault the tokens that are built from pieces.
func (a *answers) settle(data secretData, documents []Document) error {
	isPresent := map[string]bool{}
	for _, text := range data {
		isPresent[digestOf(text)] = true
	}
	a.tokens = map[callID]string{}
	for i, value := range a.used {
		id := a.users[i]
		// A bare password may have become a part of a longer text, or have left its Secret.
		isKept := isPresent[value.Digest] || value.Digest == digestOf(value.Text) && data.shows(value.Text, documents)
		if value.Digest != "" && !isKept {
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
