package relay

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
)

// A debugger traces only the first thread of what it starts, so that one must call exec.
func init() {
	if len(os.Args) > 2 && os.Args[1] == "relay" && (os.Args[2] == "exec" || os.Args[2] == "hold") {
		runtime.LockOSThread()
	}
}

// exitFailure is the exit code of a relay that has none from its program.
const exitFailure = 125

// Main runs the role that the arguments after "relay" name, and returns the exit code.
func Main(args []string) int {
	var exit gdb.Exit
	var err error
	role := append(args, "")[0]
	switch {
	case role == "protocol":
		fmt.Println(Protocol)
	case role == "hub":
		widenPipes()
		err = runHub(channel.NewConn(os.Stdin, os.Stdout), catchSignals())
	case role == "attach" && len(args) == 2:
		err = runAttached(args[1])
	case role == "forward" && len(args) == 2:
		err = runForward(args[1], catchSignals())
	case role == "rank" && len(args) > 2:
		exit, err = runRank(args[1], args[2:])
	case role == "keep" && len(args) == 2:
		err = keep(args[1])
	case role == "exec" && len(args) > 1:
		err = execProgram(args[1])
	case role == "hold" && len(args) == 3:
		err = holdProgram(args[1], args[2])
	case role == "share" && len(args) == 2:
		err = runShare(args[1])
	default:
		err = fmt.Errorf("relay is for Slipway's own use on a cluster; see slipway --help")
	}
	if err != nil {
		warn("%v", err)
		return exitFailure
	}
	if exit.Signal != 0 {
		// The launcher is to see the same death, but no second core file. Go's runtime would print its own stacks.
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
		const die = `kill -"$0" $$; exit $((128 + $0))`
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", die, strconv.Itoa(exit.Signal)}, nil)
		return 128 + exit.Signal
	}
	return exit.Code
}

// widenPipes lets a hub and sshd pass on more at a time. It does nothing if they are joined by a socket.
func widenPipes() {
	for _, descriptor := range []uintptr{0, 1} {
		_, _ = unix.FcntlInt(descriptor, unix.F_SETPIPE_SZ, 512<<10)
	}
}

func warn(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "slipway: "+format+"\n", args...)
}

// programSignals are meant for the program. Schedulers send them to all of a job's processes.
var programSignals = []syscall.Signal{
	syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU,
}

// catchSignals keeps those signals, and a closed pipe, from ending this process.
func catchSignals() <-chan os.Signal {
	caught := make(chan os.Signal, 8)
	for _, number := range programSignals {
		signal.Notify(caught, number)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return caught
}

func isTermination(caught os.Signal) bool {
	return caught == syscall.SIGTERM || caught == syscall.SIGHUP
}

func readPlan(directory string) (plan Plan, err error) {
	text, err := os.ReadFile(filepath.Join(directory, PlanFile))
	if err == nil {
		err = json.Unmarshal(text, &plan)
	}
	return plan, err
}
