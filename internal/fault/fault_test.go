package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestTheFixAndPositionNearestToTheCauseWin(t *testing.T) {
	inner := Errorf("inner").WithFix("first").At("a.yaml", 3)
	err := Errorf("outer: %w", fmt.Errorf("middle: %w", inner)).WithFix("second").At("b.yaml", 1)
	if file, line := Position(err); Fix(err) != "first" || file != "a.yaml" || line != 3 {
		t.Errorf("got the fix %q at %s:%d", Fix(err), file, line)
	}
}

func TestAFullDiskOverridesOtherAdvice(t *testing.T) {
	err := Errorf("cannot write: %w", &fs.PathError{Err: syscall.ENOSPC}).WithFix("check the path")
	if fix := Fix(Rewrite(err, strings.Clone)); !strings.Contains(fix, "the disk is full") {
		t.Errorf("got the fix %q", fix)
	}
}

func TestRewriteHidesTheOldText(t *testing.T) {
	err := Rewrite(Errorf("hunter2: %w", fs.ErrNotExist), func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") })
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("the cause is lost")
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the chain holds %q", err)
		}
	}
}

func TestGuardHidesThePanicsValue(t *testing.T) {
	if err := Guard(func() error { panic("hunter2") }); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAKindIsFoundAndAddsNoText(t *testing.T) {
	err := fmt.Errorf("apps: %w", Errorf("a.yaml is gone").OfKind(fs.ErrNotExist))
	if !errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || err.Error() != "apps: a.yaml is gone" {
		t.Errorf("got %v", err)
	}
}
