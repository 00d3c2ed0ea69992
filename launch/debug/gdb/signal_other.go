//go:build !unix

package gdb

import "syscall"

// sigstop lets the package compile where it never runs.
const sigstop = syscall.Signal(19)
