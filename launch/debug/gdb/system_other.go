//go:build !unix

package gdb

import "syscall"

// These let the package compile where it never runs.
const sigstop, sigcont = syscall.Signal(19), syscall.Signal(18)

func ownSession() *syscall.SysProcAttr { return nil }
