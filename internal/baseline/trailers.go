package baseline

import (
	"context"
	"slices"
	"sync"

	"gitops-build/internal/finding"
	"gitops-build/internal/git"
)

// Span is the commits that Tip has and Base lacks. Without a Base, it is all of them.
type Span struct{ Base, Tip string }

// Trailers reads those of some commits when they are first asked for, since that may take a fetch.
type Trailers struct {
	once     sync.Once
	read     func()
	trailers []finding.Trailer
	problems []error
}

// NewTrailers returns the trailers of the commits that spans gives, in the repository at top.
func NewTrailers(ctx context.Context, top string, spans func() ([]Span, error)) *Trailers {
	t := &Trailers{}
	t.read = func() {
		if top == "" {
			return
		}
		found, err := spans()
		t.note(err)
		for _, span := range found {
			messages, err := git.Repo{Top: top}.Messages(ctx, span.Base, span.Tip)
			trailers, mistakes := finding.ParseTrailers(messages)
			t.trailers = append(t.trailers, trailers...)
			t.note(append(mistakes, err)...)
		}
	}
	return t
}

func (t *Trailers) note(problems ...error) {
	for _, problem := range problems {
		isSame := func(other error) bool { return other.Error() == problem.Error() }
		if problem != nil && !slices.ContainsFunc(t.problems, isSame) {
			t.problems = append(t.problems, problem)
		}
	}
}

// All returns the trailers. One that cannot be read is missing, so that its finding stays an error.
func (t *Trailers) All() []finding.Trailer {
	t.once.Do(t.read)
	return t.trailers
}

// Problems says why a trailer may be missing from what All has returned. t may be nil.
func (t *Trailers) Problems() []error {
	if t == nil {
		return nil
	}
	return t.problems
}
