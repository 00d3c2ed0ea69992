package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// caught is the cause of a context that a signal has ended.
type caught struct{ os.Signal }

func (c caught) Error() string { return "stopped by " + c.String() }

// onInterrupt, while it is set, takes INT in place of catchSignals.
var onInterrupt atomic.Pointer[func()]

// catchSignals calls stop at the first INT, TERM or HUP, and exits at a second INT or TERM.
func catchSignals(stop context.CancelCauseFunc) {
	signals := make(chan os.Signal, 1)
	// Signals are dropped and not ignored, which jobs would inherit. A closed stdout must be an error to handle.
	dropped := make(chan os.Signal, 1)
	signal.Notify(dropped, syscall.SIGPIPE)
	for _, stopping := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if signal.Ignored(stopping) {
			// The command was started with this signal ignored, as under nohup.
			signal.Notify(dropped, stopping)
		} else {
			signal.Notify(signals, stopping)
		}
	}
	go func() {
		stopped := false
		for received := range signals {
			switch handle := onInterrupt.Load(); {
			case received == os.Interrupt && handle != nil:
				(*handle)()
			case !stopped:
				stopped = true
				stop(caught{received})
			// A terminal that closes hangs up twice: once through the shell, and once through the kernel.
			case received != syscall.SIGHUP:
				os.Exit(exitCodeOf(received))
			}
		}
	}()
}

// stoppedBy returns the signal that has stopped the command, or nil.
func (a *app) stoppedBy() os.Signal {
	stopped, _ := errors.AsType[caught](context.Cause(a.ctx))
	return stopped.Signal
}

// interrupted reports whether the user has pressed Ctrl-C.
func (a *app) interrupted() bool { return a.stoppedBy() == os.Interrupt }
