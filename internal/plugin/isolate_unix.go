//go:build unix

package plugin

import (
	"os/exec"
	"syscall"
)

// isolate gives cmd a process group, so that stopping it stops its children.
// SIGTERM comes first, which docker passes on to its container.
func isolate(cmd *exec.Cmd) (killChildren func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group may be gone already.
		}
	}
}
