//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"slipway/resourcemgr/filelock"
)

// suspendPatience is the longest that Ctrl-Z waits for the locks of records.
const suspendPatience = 5 * time.Second

// suspendBetweenLocks has Ctrl-Z stop this process where it holds no record's lock, which would hold up all others.
func suspendBetweenLocks() {
	if signal.Ignored(syscall.SIGTSTP) {
		return
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	go func() {
		for received := range signals {
			if received == syscall.SIGTSTP {
				filelock.BetweenBriefLocks(suspendPatience, func() { suspend(signals) })
			}
		}
	}()
}

// suspend stops this process and returns once it is resumed. It does nothing if that has been asked for already.
func suspend(signals <-chan os.Signal) {
	var latest os.Signal = syscall.SIGTSTP
	for len(signals) > 0 {
		latest = <-signals
	}
	// Go cannot give TSTP its default action back.
	if latest == syscall.SIGCONT || syscall.Kill(os.Getpid(), syscall.SIGSTOP) != nil {
		return
	}
	// The process stops only some time after the call.
	for latest != syscall.SIGCONT {
		latest = <-signals
	}
}
