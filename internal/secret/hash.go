package secret

import "gitops-build/internal/manifest"

// adoptHashes makes a secret of each hash that is the data of a Secret, in all the forms that were made of it.
// A chart gets a password of hex digits in that way. A hash of such a hash, as in a checksum annotation, stays public.
func (r *traced) adoptHashes(drafts []manifest.Draft) {
	isData := r.hashesInSecrets(drafts)
	if len(isData) == 0 {
		return
	}
	windows := map[*origin][]window{}
	for w, from := range r.hashes.origins {
		if w.isFull() {
			windows[from] = append(windows[from], w)
		}
	}
	for from, its := range windows {
		for hash := range from.nearestHashes() {
			if isData[hash] {
				r.secrets.addWindows(its, windowSize, from)
				break
			}
		}
	}
}

// hashesInSecrets returns the hashes of secrets that the data of a Secret holds.
func (r *traced) hashesInSecrets(drafts []manifest.Draft) map[*origin]bool {
	isData := map[*origin]bool{}
	note := func(_ manifest.Path, field string, inKey bool) {
		for _, m := range r.matches(&r.hashes, field) {
			for hash := range m.origin.nearestHashes() {
				isData[hash] = isData[hash] || !inKey && r.isSecretOrigin(hash)
			}
		}
	}
	for _, draft := range drafts {
		if draft.ID().IsCore("Secret") {
			walkFields([]any{draft.Fields["data"], draft.Fields["stringData"]}, nil, note)
		}
	}
	return isData
}
