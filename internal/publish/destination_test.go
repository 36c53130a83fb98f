package publish_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/git"
	"gitops-build/internal/publish"
	"gitops-build/internal/testkit/fixture"
)

func publishedTo(url, tags, immutable string) config.Target {
	target := config.Target{Name: "shop", Options: config.BuiltIn()}
	target.To = url
	target.Tag = strings.Fields(tags)
	target.ImmutableTag = strings.Fields(immutable)
	return target
}

func TestTheTagsOfADestination(t *testing.T) {
	const repository = "oci://registry.example.com/shop"
	for _, test := range []struct{ url, tags, immutable, want, wantImmutable string }{
		{repository, "", "", "latest", ""},
		{repository, "a b a", "", "a b", ""},
		{repository + ":first", "b", "", "first b", ""},
		{repository, "", "{shortSha}", "0123456", "0123456"},
		{repository, "{branch} v1", "v1", "fix-login v1", "v1"},
	} {
		d, err := publish.DestinationOf(publishedTo(test.url, test.tags, test.immutable),
			func() (git.Head, error) { return head, nil })
		if err != nil || !slices.Equal(d.Tags, strings.Fields(test.want)) {
			t.Errorf("%+v: got the tags %v, %v", test, d.Tags, err)
		}
		if !slices.Equal(d.Immutable, strings.Fields(test.wantImmutable)) {
			t.Errorf("%+v: got the immutable tags %v", test, d.Immutable)
		}
	}
}

func TestGitIsAskedOnlyForATagThatNamesACommit(t *testing.T) {
	noGit := func() (git.Head, error) { return git.Head{}, errors.New("git has failed") }
	d, err := publish.DestinationOf(publishedTo("oci://registry.example.com/shop", "a", "v1"), noGit)
	if err != nil {
		t.Fatal(err)
	}
	if input, err := d.ExportInput(); err != nil || input.CommitTag != "" {
		t.Errorf("got %+v, %v", input, err)
	}
	_, err = publish.DestinationOf(publishedTo("oci://registry.example.com/shop", "", "{sha}"), noGit)
	fixture.WantError(t, err, "git has failed")
}

func TestAPushNeedsARepositoryOrATag(t *testing.T) {
	for url, want := range map[string]string{
		"": "nowhere to publish it",
		"oci://registry.example.com/shop@sha256:" + strings.Repeat("0", 64): "cannot go to a digest",
	} {
		_, err := new(publish.Publisher).PushDestination(t.Context(), publishedTo(url, "", ""))
		fixture.WantError(t, err, want)
	}
}

func TestConsumerFollowsTheFirstTag(t *testing.T) {
	target := publishedTo("oci://registry.example.com/shop", "production staging", "")
	consumer, err := new(publish.Publisher).Consumer(t.Context(), target, "")
	if err != nil || consumer.Tag != "production" || consumer.Name != "shop" || consumer.URL != target.To {
		t.Errorf("got %+v, %v", consumer, err)
	}
	target.Recursive = true
	_, err = new(publish.Publisher).Consumer(t.Context(), target, "other")
	fixture.WantError(t, err, "--name cannot name a cluster's source")
	_, err = new(publish.Publisher).Consumer(t.Context(), publishedTo("oci-layout://out", "", ""), "")
	fixture.WantError(t, err, "Flux cannot read an OCI layout")
}
