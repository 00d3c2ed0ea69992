//go:build unix

package gdb

import "syscall"

const sigstop = syscall.SIGSTOP
