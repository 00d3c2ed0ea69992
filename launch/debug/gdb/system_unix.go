//go:build unix

package gdb

import "syscall"

const sigstop, sigcont = syscall.SIGSTOP, syscall.SIGCONT

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
