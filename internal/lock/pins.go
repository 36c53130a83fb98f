package lock

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Pins ties some requests to the content that has answered them.
type Pins struct {
	Charts  []Chart  `yaml:"charts"`
	Remotes []Remote `yaml:"remotes"`
	// IsPartial is true if a unit could not be followed, and so may need more.
	IsPartial bool `yaml:"-"`
}

// Chart pins a chart of a repository or a registry.
type Chart struct {
	Repository string `yaml:"repository"`
	Name       string `yaml:"name"`
	// Asked is the version, range, tag or digest that the target gives.
	Asked    string `yaml:"version"`
	Resolved string `yaml:"resolved"`
	// SHA256 is the hash of the archive, in hex.
	SHA256 string `yaml:"sha256"`
	// Manifest is the digest of an OCI chart's manifest, which Flux puts in the chart's version.
	Manifest string `yaml:"manifest,omitempty"`
	// FirstLayer is the media type of that manifest's first layer, if that is not the chart.
	FirstLayer string `yaml:"firstLayer,omitempty"`
}

// Remote pins a file that is named by its URL, or a revision of a Git repository or an OCI artifact.
type Remote struct {
	URL string `yaml:"url"`
	// Ref is the branch, tag or range of tags that the target gives. It is "" for a file.
	Ref string `yaml:"ref,omitempty"`
	// A repository has a Commit, and a file or an artifact's manifest has its SHA256 in hex.
	Commit string `yaml:"commit,omitempty"`
	SHA256 string `yaml:"sha256,omitempty"`
}

// entry is a Chart or a Remote.
type entry interface {
	comparable
	// key is the same for two answers to one request, also if one of them has its secrets hashed.
	key() string
	isComplete() bool
	// These name the entry in messages: what it is about, what was asked, and what was found.
	subject() string
	request() string
	answer() string
	// pinned tells of the entry when it is new.
	pinned() string
}

func (c Chart) key() string     { return hashed(c.Repository) + hashed(c.Name) + hashed(c.Asked) }
func (c Chart) subject() string { return c.Name }
func (c Chart) request() string { return c.Name + " " + c.Asked }
func (c Chart) answer() string  { return c.Resolved }

func (c Chart) isComplete() bool {
	return c.Repository != "" && c.Name != "" && c.Resolved != "" && sha256Hex.MatchString(c.SHA256)
}

// Digest returns the hash of the archive as a registry gives it.
func (c Chart) Digest() string { return "sha256:" + c.SHA256 }

func (r Remote) key() string     { return hashed(r.URL) + hashed(r.Ref) }
func (r Remote) subject() string { return r.request() }
func (r Remote) request() string { return strings.TrimSpace(r.URL + " " + r.Ref) }
func (r Remote) answer() string  { return fmt.Sprintf("%.12s", cmp.Or(r.Commit, r.SHA256)) }

func (r Remote) isComplete() bool {
	if r.Commit == "" {
		return r.URL != "" && sha256Hex.MatchString(r.SHA256)
	}
	return r.URL != "" && r.Ref != "" && IsCommit(r.Commit)
}

// String names what is pinned.
func (r Remote) String() string { return r.request() }

// hashPrefix starts a field that stands for a text with a secret in it.
const hashPrefix = "hidden:"

func hashed(text string) string {
	if strings.HasPrefix(text, hashPrefix) {
		return text
	}
	return fmt.Sprintf("%s%x", hashPrefix, sha256.Sum256([]byte(text)))
}

// Hide returns the pins with a hash in place of each field that holds a secret.
func (p Pins) Hide(isSecret func(string) bool) Pins {
	hide := func(text string) string {
		if text != "" && isSecret(text) {
			return hashed(text)
		}
		return text
	}
	hidden := Pins{IsPartial: p.IsPartial}
	for _, c := range p.Charts {
		if isSecret(c.Asked) && strings.TrimPrefix(c.Resolved, "v") == strings.TrimPrefix(c.Asked, "v") {
			c.Resolved = hashed(c.Asked)
		}
		c.Repository = hide(c.Repository)
		c.Name = hide(c.Name)
		c.Asked = hide(c.Asked)
		hidden.Charts = append(hidden.Charts, c)
	}
	for _, r := range p.Remotes {
		r.URL = hide(r.URL)
		r.Ref = hide(r.Ref)
		hidden.Remotes = append(hidden.Remotes, r)
	}
	return hidden
}

func byKey[E entry](entries []E) map[string]E {
	index := make(map[string]E, len(entries))
	for _, e := range entries {
		index[e.key()] = e
	}
	return index
}

// Chart returns the pin for a request, of which only Repository, Name and Asked count. No field of it is hashed.
func (f *File) Chart(request Chart) (Chart, bool) {
	if f == nil {
		return Chart{}, false
	}
	pin, ok := f.chartsByKey[request.key()]
	pin.Repository = request.Repository
	pin.Name = request.Name
	pin.Asked = request.Asked
	if strings.HasPrefix(pin.Resolved, hashPrefix) {
		pin.Resolved = request.Asked
	}
	return pin, ok
}

// HasChart reports whether the file pins the same request to the same archive.
func (f *File) HasChart(c Chart) bool {
	pin, ok := f.Chart(c)
	return ok && pin == c
}

// Remote returns the pin for a request, of which only URL and Ref count. No field of it is hashed.
func (f *File) Remote(request Remote) (Remote, bool) {
	if f == nil {
		return Remote{}, false
	}
	pin, ok := f.remotesByKey[request.key()]
	pin.URL = request.URL
	pin.Ref = request.Ref
	return pin, ok
}

// Join returns the pins of all, sorted. Of two pins for one request, the first wins.
func Join(all ...Pins) Pins {
	var joined Pins
	for _, pins := range all {
		joined.Charts = append(joined.Charts, pins.Charts...)
		joined.Remotes = append(joined.Remotes, pins.Remotes...)
		joined.IsPartial = joined.IsPartial || pins.IsPartial
	}
	joined.Charts = withoutRepeats(joined.Charts)
	joined.Remotes = withoutRepeats(joined.Remotes)
	slices.SortFunc(joined.Charts, func(a, b Chart) int {
		return slices.Compare([]string{a.Repository, a.Name, a.Asked}, []string{b.Repository, b.Name, b.Asked})
	})
	slices.SortFunc(joined.Remotes, func(a, b Remote) int { return cmp.Compare(a.request(), b.request()) })
	return joined
}

func withoutRepeats[E entry](entries []E) []E {
	isKnown := map[string]bool{}
	return slices.DeleteFunc(entries, func(e E) bool {
		key := e.key()
		isRepeat := isKnown[key]
		isKnown[key] = true
		return isRepeat
	})
}
