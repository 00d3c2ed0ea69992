//go:build unix

package gdb

import "syscall"

const sigstop, sigcont = syscall.SIGSTOP, syscall.SIGCONT
