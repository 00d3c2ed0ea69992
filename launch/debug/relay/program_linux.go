package relay

import (
	"bytes"
	"cmp"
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
	Place place
}

// place is one rank of one job.
type place struct {
	Directory  string
	Task, Rank int
	Launched   bool
}

func (p place) file(name string) string { return jobscript.Path(p.Directory, name, p.Task) }

// program is a start that waits, in memory, for "relay exec". The first bytes there become its pid.
type program struct {
	start
	note *os.File
	// streams keeps the descriptors open.
	streams []*os.File
}

const pidSize = 4

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrDot) {
		err = nil
	}
	path, errAbs := filepath.Abs(path)
	return path, cmp.Or(err, errAbs)
}

func prepareProgram(at place, path string, argv []string) (*program, error) {
	p := &program{start: start{Path: path, Argv: argv, Env: os.Environ(), Group: syscall.Getpgrp(), Place: at}}
	for _, number := range programSignals {
		if signal.Ignored(number) {
			p.Ignored = append(p.Ignored, number)
		}
	}
	for fd := range p.Streams {
		stream, err := lift(uintptr(fd), true)
		if err != nil {
			return nil, err
		}
		p.streams, p.Streams[fd] = append(p.streams, stream), int(stream.Fd())
	}
	fd, err := unix.MemfdCreate("slipway", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if p.note, err = lift(uintptr(fd), true); err != nil {
		return nil, err
	}
	// JSON would change bytes that are not UTF-8.
	encoded := bytes.NewBuffer(make([]byte, pidSize))
	if err := gob.NewEncoder(encoded).Encode(p.start); err != nil {
		return nil, err
	}
	_, err = encoded.WriteTo(p.note)
	return p, err
}

// wrapper returns the command that a debugger is to put before the program.
func (p *program) wrapper() []string {
	return []string{fmt.Sprintf("/proc/%d/exe", os.Getpid()), "relay", "exec", strconv.Itoa(int(p.note.Fd()))}
}

// pid is 0 until the program has started.
func (p *program) pid() int {
	var pid [pidSize]byte
	_, _ = p.note.ReadAt(pid[:], 0)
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
func (p *program) await() (gdb.Exit, error) {
	var status syscall.WaitStatus
	err := error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(p.pid(), &status, 0, nil)
	}
	switch {
	case err != nil:
		return gdb.Exit{}, errors.New("the program ended just as its debugger left, so its exit code is not known")
	case status.Signaled():
		return gdb.Exit{Signal: int(status.Signal())}, nil
	}
	return gdb.Exit{Code: status.ExitStatus()}, nil
}

// become turns this process into the program.
func become(descriptor string) error {
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return err
	}
	note := os.NewFile(uintptr(fd), "note")
	var s start
	if err := gob.NewDecoder(io.NewSectionReader(note, pidSize, 1<<40)).Decode(&s); err != nil {
		return err
	}
	_, err = note.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(os.Getpid())), 0)
	for target, source := range s.Streams {
		err = cmp.Or(err, unix.Dup3(source, target, 0), unix.Close(source))
	}
	// The debugger has given it a group of its own, which neither the launcher's signals nor the terminal would reach.
	_ = syscall.Setpgid(0, s.Group)
	for _, number := range s.Ignored {
		signal.Ignore(number)
	}
	if err = cmp.Or(err, note.Close(), s.Place.record(os.Getpid()), unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)); err != nil {
		return err
	}
	return fmt.Errorf("cannot start %s: %w", s.Path, syscall.Exec(s.Path, s.Argv, s.Env))
}

// record replaces the relay's pid, which the job script has put on record, by the program's.
func (p place) record(pid int) error {
	if !p.Launched {
		return jobscript.RecordProgram(p.file("journal"), pid)
	}
	return jobscript.RecordRank(filepath.Join(p.file("ranks"), strconv.Itoa(p.Rank)), pid)
}
