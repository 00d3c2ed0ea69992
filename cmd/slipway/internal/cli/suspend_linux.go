package cli

import (
	"os"
	"os/signal"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"slipway/resourcemgr/filelock"
)

// suspendPatience is the longest that Ctrl-Z waits for the locks of records.
const suspendPatience = 5 * time.Second

// suspendBetweenLocks has Ctrl-Z stop this process where it holds no record's lock, which would hold up all others.
func suspendBetweenLocks() {
	// A shell has TSTP ignored where it could not resume the process, as within $(...).
	if swapStopAction(nil).handler == ignoreSignal {
		return
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGTSTP, unix.SIGCONT)
	go func() {
		for received := range signals {
			if received == unix.SIGTSTP {
				filelock.BetweenBriefLocks(suspendPatience, func() { suspend(signals) })
			}
		}
	}()
}

// suspend stops this process and returns once it is resumed. It does nothing if that has been asked for already.
//
// It uses the default action of TSTP, which the kernel skips where no shell is there to resume the process, as under
// ssh -t. STOP would leave it standing for ever.
func suspend(signals <-chan os.Signal) {
	var latest os.Signal = unix.SIGTSTP
	for len(signals) > 0 {
		latest = <-signals
	}
	if latest == unix.SIGCONT {
		return
	}
	caught := swapStopAction(&signalAction{handler: defaultAction})
	defer swapStopAction(&caught)
	// A signal to the calling thread takes effect before the call returns.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGTSTP)
}

// signalAction has room for the kernel's struct sigaction.
type signalAction struct {
	handler uintptr
	_       [3]uint64
}

// These are SIG_DFL and SIG_IGN.
const defaultAction, ignoreSignal = 0, 1

// swapStopAction returns the action of TSTP, and replaces it unless action is nil. os/signal neither knows that TSTP was
// ignored when the process started, nor can give it its default action back.
func swapStopAction(action *signalAction) (old signalAction) {
	const maskSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(unix.SIGTSTP), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&old)), maskSize, 0, 0)
	return old
}
