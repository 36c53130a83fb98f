//go:build !unix

package plugin

import "os/exec"

// isolate has no process groups to use here: only the program itself is stopped.
func isolate(*exec.Cmd) (killChildren func()) { return func() {} }
