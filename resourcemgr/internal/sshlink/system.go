//go:build !windows

package sshlink

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

func systemFolder() string { return "/etc/ssh" }

// shellCommand runs a line just as ssh runs a ProxyCommand.
func shellCommand(line string) *exec.Cmd {
	return exec.Command(cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", "exec "+line)
}

// isolate lets killTree find a command's children. It also takes away the terminal,
// so that a command that wants to prompt fails instead of hanging.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func killTree(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGKILL) }

// defaultAgent is the socket of an agent that no variable names.
const defaultAgent = ""

// dialAgent returns nil and no error if the user has no agent.
func dialAgent(ctx context.Context, socket string) (io.ReadWriteCloser, error) {
	if socket == "" {
		return nil, nil
	}
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}
