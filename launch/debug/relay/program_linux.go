package relay

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb"
	"slipway/resourcemgr/jobscript"
)

// start is how the program would have begun without a debugger, whose own shell
// would mangle arguments and variables, and whose streams are not the rank's.
type start struct {
	Path      string
	Argv, Env []string
	Streams   [3]int
	Group     int
	Ignored   []syscall.Signal
	// Place is where the program's pid is to be put on record.
	Place jobRank
}

// jobRank is one rank of one job.
type jobRank struct {
	Directory  string
	Task, Rank int
	Launched   bool
	// Inside is as in Plan.
	Inside bool
	Slot   jobscript.RankSlot
}

func (p jobRank) file(name string) string { return jobscript.Path(p.Directory, name, p.Task) }

// program is a start that waits for "relay exec" in startFile, a file in memory.
// "relay exec" writes its pid into the first bytes of that file.
type program struct {
	start
	startFile *os.File
	// streams keeps the descriptors open.
	streams []*os.File
	// child is set once spawn has started the program.
	child atomic.Pointer[child]
}

const pidSize = 4

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", err
	}
	return filepath.Abs(path)
}

// prepareProgram adds to s what this process has been given.
func prepareProgram(s start) (*program, error) {
	s.Env, s.Group = os.Environ(), syscall.Getpgrp()
	p := &program{start: s}
	for _, number := range programSignals {
		if signal.Ignored(number) {
			p.Ignored = append(p.Ignored, number)
		}
	}
	for fd := range p.Streams {
		stream, err := dupAboveAll(uintptr(fd), true)
		if err != nil {
			return nil, err
		}
		p.streams = append(p.streams, stream)
		p.Streams[fd] = int(stream.Fd())
	}
	fd, err := unix.MemfdCreate("slipway", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	p.startFile, err = dupAboveAll(uintptr(fd), true)
	if err != nil {
		return nil, err
	}
	// JSON would change bytes that are not UTF-8.
	encoded := bytes.NewBuffer(make([]byte, pidSize))
	if err := gob.NewEncoder(encoded).Encode(p.start); err != nil {
		return nil, err
	}
	_, err = encoded.WriteTo(p.startFile)
	return p, err
}

// execCommand returns the command that a debugger is to put before the program.
func (p *program) execCommand() []string {
	return []string{ownProgram(), "relay", "exec", descriptor(p.startFile)}
}

func ownProgram() string { return fmt.Sprintf("/proc/%d/exe", os.Getpid()) }

func descriptor(file *os.File) string { return strconv.Itoa(int(file.Fd())) }

// pid is 0 until the program has started.
func (p *program) pid() int {
	var pid [pidSize]byte
	_, _ = p.startFile.ReadAt(pid[:], 0)
	return int(binary.BigEndian.Uint32(pid[:]))
}

func (p *program) signal(caught os.Signal) {
	if pid := p.pid(); pid > 0 {
		_ = syscall.Kill(pid, caught.(syscall.Signal))
	}
}

// adopt makes this process the program's parent once its debugger has ended, so that its exit is still known.
func (p *program) adopt() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// await waits for a program that has been adopted.
func (p *program) await() (gdb.Exit, error) { return awaitChild(p.pid()) }

func awaitChild(pid int) (gdb.Exit, error) {
	var status syscall.WaitStatus
	err := error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	if err != nil {
		return gdb.Exit{}, errors.New("the program ended just as its debugger left, so its exit code is not known")
	}
	return exitOf(status), nil
}

func exitOf(status syscall.WaitStatus) gdb.Exit {
	if status.Signaled() {
		return gdb.Exit{Signal: int(status.Signal())}
	}
	return gdb.Exit{Code: status.ExitStatus()}
}

// execProgram turns this process into the program.
func execProgram(startDescriptor string) error {
	fd, err := strconv.Atoi(startDescriptor)
	if err != nil {
		return err
	}
	startFile := os.NewFile(uintptr(fd), "note")
	var s start
	if err := gob.NewDecoder(io.NewSectionReader(startFile, pidSize, 1<<40)).Decode(&s); err != nil {
		return err
	}
	if _, err := startFile.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(os.Getpid())), 0); err != nil {
		return err
	}
	if err := startFile.Close(); err != nil {
		return err
	}
	if err := s.restore(); err != nil {
		return err
	}
	if err := s.Place.record(os.Getpid()); err != nil {
		return err
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil); err != nil {
		return err
	}
	return fmt.Errorf("cannot start %s: %w", s.Path, syscall.Exec(s.Path, s.Argv, s.Env))
}

// restore gives this process the streams, the process group and the ignored signals that the program is to have.
func (s *start) restore() error {
	for target, source := range s.Streams {
		if err := unix.Dup3(source, target, 0); err != nil {
			return err
		}
		if err := unix.Close(source); err != nil {
			return err
		}
	}
	// The debugger has given it a group of its own, which neither the launcher's signals nor the terminal would reach.
	_ = syscall.Setpgid(0, s.Group)
	for _, number := range s.Ignored {
		signal.Ignore(number)
	}
	return nil
}

// record replaces the relay's pid, which the job script has put on record, by the program's.
func (p jobRank) record(pid int) error {
	switch {
	case p.Inside:
		return nil
	case !p.Launched:
		return jobscript.RecordProgram(p.file("journal"), pid)
	}
	return p.Slot.RecordPID(pid)
}
