package ci_test

import (
	"encoding/json"
	"testing"

	"gitops-build/internal/ci"
)

func TestAnEventNamesItsBase(t *testing.T) {
	const pull = `{"before": "old", "pull_request": {"base": {"sha": "base"}, "head": {"sha": "head"}}}`
	for _, c := range []struct {
		event          string
		parents        []string
		base, replaced string
		isPush         bool
	}{
		{event: pull, parents: []string{"tip", "head"}, base: "tip", replaced: "old", isPush: true},
		{event: pull, parents: []string{"a", "b"}, base: "base", replaced: "old", isPush: true},
		{event: `{"merge_group": {"base_sha": "base"}}`, base: "base"},
		{event: `{"before": "old"}`, replaced: "old", isPush: true},
		{event: `{"before": "0000"}`, isPush: true},
		{event: `{}`},
	} {
		var event ci.Event
		if err := json.Unmarshal([]byte(c.event), &event); err != nil {
			t.Fatal(err)
		}
		if replaced, isPush := event.Replaced(); event.Base(c.parents) != c.base || replaced != c.replaced || isPush != c.isPush {
			t.Errorf("%s has the base %q, and replaces %q (%v)", c.event, event.Base(c.parents), replaced, isPush)
		}
	}
}
