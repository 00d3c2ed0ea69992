package sshlink

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func systemFolder() string { return filepath.Join(os.Getenv("ProgramData"), "ssh") }

// shellCommand passes the line unquoted, because cmd.exe has its own rules.
func shellCommand(line string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`}
	return cmd
}

// isolate keeps a command from opening a console window under an editor.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.HideWindow = true
}

func killTree(process *os.Process) error {
	cmd := exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Pid))
	isolate(cmd)
	if cmd.Run() == nil {
		return nil
	}
	return process.Kill()
}

// defaultAgent is the socket of an agent that no variable names.
const defaultAgent = `\\.\pipe\openssh-ssh-agent`

// dialAgent returns nil and no error if the user has no agent.
func dialAgent(ctx context.Context, socket string) (io.ReadWriteCloser, error) {
	path := filepath.FromSlash(cmp.Or(socket, defaultAgent))
	if !strings.HasPrefix(path, `\\.\pipe\`) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if socket == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return pipe, nil
}
