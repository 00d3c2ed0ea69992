package relay

import (
	"context"
	_ "embed" // for the scripts
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"slipway/definitions/shell"
	"slipway/launch/debug/gdb"
)

// Under a launch's wrapper, gdb stays outside, where it is installed, and attaches:
//
//	relay ─ gdb ─ relay keep ─ wrapper ─ gate.sh, and then the program
//
// The wrapper is below gdb because, with Yama, only an ancestor may attach.

//go:embed gate.sh
var gateScript string

//go:embed unbuffer.sh
var unbufferScript string

// errNoProgram is the failure of a wrapper that has not come as far as the gate.
var errNoProgram = errors.New("the wrapper has ended before it started the program")

// wrapper is a run of a launch's wrapper.
type wrapper struct {
	// gate is this end of gate.sh's socket.
	gate *os.File
	// theirGate and report are for "relay keep" to inherit. It writes the wrapper's gdb.Exit to report.
	theirGate, report *os.File
	// gateNumber is the descriptor that gate.sh gets.
	gateNumber int

	// exit is set when ended closes.
	ended chan struct{}
	exit  gdb.Exit

	// inner is the process at the gate, once it has come.
	inner  *os.Process
	opened sync.Once
}

func newWrapper() (*wrapper, error) {
	w := &wrapper{gateNumber: spareDescriptor(), ended: make(chan struct{})}
	var reports *os.File
	var err error
	w.gate, w.theirGate, err = socketPair()
	if err != nil {
		return nil, err
	}
	reports, w.report, err = socketPair()
	if err != nil {
		return nil, err
	}
	go func() {
		defer reports.Close()
		if json.NewDecoder(reports).Decode(&w.exit) != nil {
			w.exit = gdb.Exit{Signal: int(syscall.SIGKILL)}
		}
		close(w.ended)
		// What the wrapper has left in the background may hold the other end.
		_ = unix.Shutdown(int(w.gate.Fd()), unix.SHUT_RD)
	}()
	return w, unix.SetsockoptInt(int(w.gate.Fd()), unix.SOL_SOCKET, unix.SO_PASSCRED, 1)
}

// socketPair returns an end for this process, and one that its children inherit.
func socketPair() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	defer unix.Close(pair[1])
	theirs, err = dupAboveAll(uintptr(pair[1]), true)
	return os.NewFile(uintptr(pair[0]), "socket"), theirs, err
}

// spareDescriptor returns one that a POSIX shell can name. Hydra may leave all open, but a rank needs only PMI_FD.
// Scripts favour 3 and 9 for their own use.
func spareDescriptor() int {
	for _, fd := range []int{7, 6, 5, 8, 4} {
		if !isInherited(fd) {
			return fd
		}
	}
	if os.Getenv("PMI_FD") == "7" {
		return 6
	}
	return 7
}

// isInherited reports whether a descriptor is open, and stays so across an exec.
func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// withGate returns a wrapper's command and its program's, with gate.sh between them.
func (w *wrapper) withGate(argv []string, plan Plan) []string {
	gate := []string{"sh", "-c", shell.WithoutComments(gateScript), "sh", strconv.Itoa(w.gateNumber)}
	if plan.Unbuffered {
		gate = append([]string{"sh", "-c", shell.WithoutComments(unbufferScript), "sh"}, gate...)
	}
	return slices.Concat(argv[:plan.WrapperWords], gate, argv[plan.WrapperWords:])
}

// belowDebugger returns a command that starts the wrapper in the background, and then becomes the debugger.
func (w *wrapper) belowDebugger(debugger []string, p *program) []string {
	const script = `"$1" relay keep "$2" >/dev/null 2>&1 & shift 2; exec "$@"`
	descriptors := fmt.Sprint(p.startFile.Fd(), w.report.Fd(), w.theirGate.Fd(), w.gateNumber)
	return append([]string{"/bin/sh", "-c", script, "sh", ownProgram(), descriptors}, debugger...)
}

// keep runs the wrapper through "relay exec", and reports its end. belowDebugger writes its argument.
func keep(descriptors string) error {
	var startFile, report, gate, gateNumber int
	if _, err := fmt.Sscan(descriptors, &startFile, &report, &gate, &gateNumber); err != nil {
		return err
	}
	syscall.CloseOnExec(report)
	syscall.CloseOnExec(gate)
	catchSignals()
	highGate, err := dupAboveAll(uintptr(gate), false)
	if err != nil {
		return err
	}
	defer highGate.Close()
	// The gate gets its number in the fork, since a Go runtime that has started may use that number itself.
	files := make([]uintptr, gateNumber+1)
	for fd := range files {
		files[fd] = uintptr(fd)
		if !isInherited(fd) {
			files[fd] = ^uintptr(0)
		}
	}
	files[gateNumber] = highGate.Fd()
	argv := []string{"/proc/self/exe", "relay", "exec", strconv.Itoa(startFile)}
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: files})
	if err != nil {
		return err
	}
	exit, err := awaitChild(pid)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.NewFile(uintptr(report), "report")).Encode(exit)
}

// handedOver closes what "relay keep" has inherited by now.
func (w *wrapper) handedOver() { _ = errors.Join(w.theirGate.Close(), w.report.Close()) }

// enter waits for the wrapper to reach the gate, and has gdb take the program from there.
func (w *wrapper) enter(ctx context.Context, d *gdb.Debugger) error {
	path, control := make([]byte, unix.PathMax), make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	var size, controlSize int
	err := error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		size, controlSize, _, _, err = unix.Recvmsg(int(w.gate.Fd()), path, control, 0)
	}
	if err != nil {
		return err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	if size == 0 || len(messages) == 0 {
		<-w.ended
		return fmt.Errorf("%w, with %s; the job's stderr may say why", errNoProgram, describeExit(w.exit))
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil {
		return err
	}
	w.inner, _ = os.FindProcess(int(sender.Pid))
	return d.Enter(ctx, int(sender.Pid), string(path[:size]), w.open)
}

func describeExit(exit gdb.Exit) string {
	if exit.Signal != 0 {
		return unix.SignalName(syscall.Signal(exit.Signal))
	}
	return fmt.Sprint("exit code ", exit.Code)
}

// open lets the program start.
func (w *wrapper) open() { w.opened.Do(func() { _, _ = w.gate.WriteString("\n") }) }

// after returns how the rank ends whose program has ended so: as its wrapper does, which may have more to do.
func (w *wrapper) after(program gdb.Exit) gdb.Exit {
	<-w.ended
	if program.Signal != 0 && w.exit.Code == 128+program.Signal {
		return program
	}
	return w.exit
}

// kill ends the program, and the wrapper too unless that follows by itself.
func (w *wrapper) kill(p *program) {
	_ = unix.Shutdown(int(w.gate.Fd()), unix.SHUT_WR)
	if w.inner != nil {
		_ = w.inner.Kill()
	}
	select {
	case <-w.ended:
	case <-time.After(killTimeout):
		p.signal(syscall.SIGKILL)
	}
}
