//go:build !linux && !darwin

package cli

// hideInputOnResume leaves the terminal's modes to the shell.
func hideInputOnResume(int) (stop func()) { return func() {} }
