//go:build linux || darwin

package cli

import (
	"os"
	"os/signal"
	"sync"

	"golang.org/x/sys/unix"
)

// hideInputOnResume turns a terminal's echo off each time that this process is resumed, until stop is called. After
// Ctrl-Z and fg, the shell leaves it on.
func hideInputOnResume(terminal int) (stop func()) {
	modes, err := unix.IoctlGetTermios(terminal, getModes)
	if err != nil {
		return func() {}
	}
	modes.Lflag &^= unix.ECHO
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, unix.SIGCONT)
	var hiding sync.WaitGroup
	hiding.Go(func() {
		for range resumed {
			_ = unix.IoctlSetTermios(terminal, setModes, modes)
		}
	})
	return func() {
		signal.Stop(resumed)
		close(resumed)
		hiding.Wait()
	}
}
