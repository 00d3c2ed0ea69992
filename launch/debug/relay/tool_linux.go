package relay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
)

// tool is a gdb or a gdbserver that speaks on its standard streams, or one rank's part of a shared gdb.
type tool struct {
	in  io.WriteCloser
	out io.ReadCloser
	// process is nil for a part.
	process *os.Process
	kill    func() error
	// output is its error output, and is complete when ended has closed.
	output fault.Tail
	ended  chan struct{}
}

// dupAboveAll returns a copy of a descriptor that is above all others. Launchers hand each rank open
// descriptors by number, such as PMI_FD, and os/exec overwrites the one above the highest that it is given.
func dupAboveAll(fd uintptr, inherit bool) (*os.File, error) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return nil, err
	}
	highest, command := 9, unix.F_DUPFD_CLOEXEC
	for _, entry := range entries {
		number, _ := strconv.Atoi(entry.Name())
		highest = max(highest, number)
	}
	if inherit {
		command = unix.F_DUPFD
	}
	copied, err := unix.FcntlInt(fd, command, highest+1)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), "descriptor"), nil
}

// startTool keeps the signals that are meant for the program from the tool, which would die of them.
// One that owns its program ends with this process. One that has attached must live to detach.
func startTool(argv []string, owns bool) (*tool, error) {
	t := &tool{ended: make(chan struct{})}
	cmd := exec.Command(argv[0], argv[1:]...)
	// The user's own shell might be tcsh, and read its start-up files. Under PYTHONUNBUFFERED, the Python within gdb
	// would have it write each character by itself. The program gets both variables back.
	cmd.Env = append(os.Environ(), "SHELL=/bin/sh", "PYTHONUNBUFFERED=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if owns {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	}
	var ours, theirs [3]*os.File
	for i := range ours {
		near, far, err := os.Pipe()
		if i == 0 {
			near, far = far, near
		}
		if err == nil {
			defer far.Close()
			theirs[i], err = dupAboveAll(far.Fd(), false)
		}
		if err != nil {
			return nil, err
		}
		defer theirs[i].Close()
		ours[i] = near
	}
	t.in, t.out = ours[0], ours[1]
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if err := withSignalsBlocked(cmd.Start); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", argv[0], err)
	}
	t.process, t.kill = cmd.Process, cmd.Process.Kill
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(&t.output, ours[2])
	}()
	go func() {
		defer close(t.ended)
		_ = cmd.Wait()
		_ = ours[2].SetReadDeadline(time.Now().Add(time.Second))
		<-copied
	}()
	return t, nil
}

// startGDB starts a gdb for one rank, or for the caller to share.
func (p *Plan) startGDB(owns bool) (*tool, error) {
	return startTool(slices.Concat(p.Debugger, gdb.Arguments()), owns)
}

// drive returns the driver of a rank's gdb.
func (p *Plan) drive(t *tool, rank int, event func(gdb.Event)) *gdb.Debugger {
	options := p.Options
	options.Rank = rank
	return gdb.New(t.in, t.out, options, event)
}

func withSignalsBlocked(start func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blocked, before unix.Sigset_t
	for _, number := range programSignals {
		blocked.Val[0] |= 1 << (number - 1)
	}
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &before); err != nil {
		return err
	}
	errStart := start()
	errRestore := unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	return errors.Join(errStart, errRestore)
}

// stop ends a tool that does not end with its input.
func (t *tool) stop() {
	_ = t.in.Close()
	select {
	case <-t.ended:
	case <-time.After(10 * time.Second):
		_ = t.kill()
		<-t.ended
	}
}

// explain adds to an error what the tool has said.
func (t *tool) explain(err error) error {
	t.stop()
	output := strings.TrimSpace(t.output.String())
	if output == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, output)
}
