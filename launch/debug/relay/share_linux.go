package relay

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb/mux"
	"slipway/resourcemgr/private"
)

// The ranks of a node share a gdb. An attaching relay has all of them, and keeps that gdb itself. In a launch each
// rank has its own relay, and the first of them starts "relay share", which lives until the last has left:
//
//	relay rank ─ socket ─ relay share ─ gdb
//	    └─ program ┄┄┄┄┄┄┄┄ ptrace ┄┄┄┄┄┄┘
//
// The socket is abstract, so nothing is left of it after a SIGKILL. It has no permissions, so each end asks the kernel
// who the other is, before it says anything.

// ranksPerGDB is the most ranks that share a gdb. Further ones start another. A gdb has one thread, and its work for
// each library that a rank loads grows with the number of its ranks.
const ranksPerGDB = 16

// holdLimit is how long a function call in one rank may keep the others waiting.
const holdLimit = 5 * time.Second

// sharedGDB is a gdb that serves several ranks.
type sharedGDB struct {
	*mux.Server
	tool *tool
	// binding guards the set of cores on which it may run.
	binding sync.Mutex
}

// startSharedGDB fails for a gdb that cannot be shared.
func (p *Plan) startSharedGDB(owns bool) (*sharedGDB, error) {
	t, err := p.startGDB(owns)
	if err != nil {
		return nil, err
	}
	server, err := mux.New(t.in, t.out, mux.Options{Owns: owns, HoldLimit: holdLimit})
	if err != nil {
		t.stop()
		return nil, err
	}
	return &sharedGDB{Server: server, tool: t}, nil
}

// connect returns a part of the gdb, for a rank of this process.
func (g *sharedGDB) connect() (*tool, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	go g.Serve(os.NewFile(uintptr(pair[1]), "socket"))
	near := os.NewFile(uintptr(pair[0]), "socket")
	defer near.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, err
	}
	return toolBehind(conn.(*net.UnixConn)), nil
}

// toolBehind returns a rank's part of a shared gdb. It ends with the connection, and that leaves gdb to the others.
func toolBehind(conn *net.UnixConn) *tool {
	out, copied := io.Pipe()
	t := &tool{in: writingHalf{conn}, out: out, kill: conn.Close, ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		defer copied.Close()
		defer conn.Close()
		_, _ = io.Copy(copied, conn)
	}()
	return t
}

type writingHalf struct{ *net.UnixConn }

func (h writingHalf) Close() error { return h.CloseWrite() }

// meetingPlace names the socket of the ranks that can share a gdb: those of one job that are told the same, and that
// see the same program, files and processes.
func meetingPlace(plan Plan, s start) (*net.UnixAddr, error) {
	program, err := os.Stat(s.Path)
	if err != nil {
		return nil, err
	}
	alike := []any{os.Getuid(), s.Place.Directory, s.Place.Task, plan, s.Path, program.ModTime()}
	for _, link := range []string{"cwd", "root", "ns/mnt", "ns/pid", "ns/user"} {
		target, _ := os.Readlink("/proc/self/" + link)
		alike = append(alike, target)
	}
	text, err := json.Marshal(alike)
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@slipway-gdb-%x", sha256.Sum256(text))}, err
}

var errNotShared = errors.New("this gdb cannot be shared")

// joinSharedGDB connects to the gdb for a program, and starts it if there is none. It also returns the pid of
// "relay share".
func joinSharedGDB(plan Plan, s start) (t *tool, sharer int, err error) {
	place, err := meetingPlace(plan, s)
	if err != nil {
		return nil, 0, err
	}
	// Another rank may be about to listen, the last may just have left, or the gdb may just have become full.
	for range 1000 {
		var conn *net.UnixConn
		conn, err = dialOrStart(place, s.Place.Directory)
		if err == nil {
			sharer, err = greet(conn)
		}
		if err == nil {
			return toolBehind(conn), sharer, nil
		}
		if errors.Is(err, errNotShared) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil, 0, err
}

func dialOrStart(place *net.UnixAddr, directory string) (*net.UnixConn, error) {
	listener, err := net.ListenUnix("unix", place)
	if err != nil {
		return net.DialUnix("unix", nil, place)
	}
	defer listener.Close()
	file, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// With this connection waiting for it, "relay share" has a last rank even if this process is killed.
	conn, err := net.DialUnix("unix", nil, place)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(ownProgram(), "relay", "share", directory)
	// Launchers signal a rank's process group, and wait until its streams have closed.
	cmd.Stdin, cmd.SysProcAttr = file, &syscall.SysProcAttr{Setsid: true}
	if err := withSignalsBlocked(cmd.Start); err != nil {
		return nil, errors.Join(errNotShared, err, conn.Close())
	}
	go func() { _ = cmd.Wait() }()
	return conn, nil
}

// greet returns the pid of the "relay share" that is at the other end. After an error the connection is closed.
func greet(conn *net.UnixConn) (int, error) {
	if _, isOwn := peer(conn); !isOwn {
		return 0, errors.Join(errNotShared, conn.Close())
	}
	var sharer uint32
	if err := binary.Read(conn, binary.BigEndian, &sharer); err != nil {
		return 0, errors.Join(err, conn.Close())
	}
	if sharer == 0 {
		return 0, errors.Join(errNotShared, conn.Close())
	}
	return int(sharer), nil
}

// peer returns the process at the other end, and whether it is this user's.
func peer(conn *net.UnixConn) (pid int, isOwn bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) {
		if who, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			pid, isOwn = int(who.Pid), int(who.Uid) == os.Geteuid()
		}
	})
	return pid, isOwn
}

// runShare serves the ranks that connect to the listener on its standard input, until none is left.
func runShare(directory string) error {
	catchSignals()
	closeInherited()
	listener, err := net.FileListener(os.Stdin)
	if err != nil {
		return err
	}
	if err := os.Stdin.Close(); err != nil {
		return err
	}
	var g *sharedGDB
	plan, err := readPlan(directory)
	if err == nil {
		g, err = plan.startSharedGDB(true)
	}
	var ranks sync.WaitGroup
	present := &attendance{listener: listener, over: make(chan struct{})}
	private.AcceptAll(listener, func(conn net.Conn) {
		pid, isOwn := peer(conn.(*net.UnixConn))
		if !isOwn || !present.enter() {
			_ = conn.Close()
			return
		}
		served := make(chan struct{})
		ranks.Go(func() {
			defer close(served)
			g.welcome(conn, pid)
		})
		go func() {
			awaitHangUp(conn.(*net.UnixConn), served)
			present.leave()
		}()
	})
	<-present.over
	if err != nil {
		ranks.Wait()
		return err
	}
	// A gdb that is stuck, as in a pretty printer that loops, is not to outlive the job.
	defer time.AfterFunc(killTimeout, func() { _ = g.tool.kill() }).Stop()
	ranks.Wait()
	g.tool.stop()
	return nil
}

// attendance closes a listener when gdb is full, or when its last rank has left. That frees the socket's name for
// another "relay share".
type attendance struct {
	listener net.Listener
	// over is closed when the last rank has left.
	over chan struct{}

	mu       sync.Mutex
	ranks    int
	isClosed bool
}

// enter refuses a rank that comes too late, which then starts another gdb.
func (a *attendance) enter() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.isClosed {
		return false
	}
	a.ranks++
	if a.ranks == ranksPerGDB {
		a.close()
	}
	return true
}

func (a *attendance) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ranks--
	if a.ranks == 0 {
		a.close()
		close(a.over)
	}
}

func (a *attendance) close() {
	a.isClosed = true
	_ = a.listener.Close()
}

// awaitHangUp waits until a rank has been served, or has gone. Whoever serves it may be waiting for gdb.
func awaitHangUp(conn *net.UnixConn, served <-chan struct{}) {
	raw, err := conn.SyscallConn()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for gone := false; err == nil && !gone; {
		select {
		case <-served:
			return
		case <-ticker.C:
		}
		err = raw.Control(func(fd uintptr) {
			watched := []unix.PollFd{{Fd: int32(fd)}}
			_, _ = unix.Poll(watched, 0)
			gone = watched[0].Revents&unix.POLLHUP != 0
		})
	}
}

// welcome serves the rank whose relay has that pid. g is nil if gdb cannot be shared, and the rank is told so.
func (g *sharedGDB) welcome(conn net.Conn, pid int) {
	defer conn.Close()
	if g == nil {
		_ = binary.Write(conn, binary.BigEndian, uint32(0))
		return
	}
	g.allowCoresOf(pid)
	if binary.Write(conn, binary.BigEndian, uint32(os.Getpid())) == nil {
		g.Serve(conn)
	}
}

// allowCoresOf lets gdb run where a process may. It has begun on the core of the first rank, which may keep that busy.
func (g *sharedGDB) allowCoresOf(pid int) {
	g.binding.Lock()
	defer g.binding.Unlock()
	var own, added unix.CPUSet
	if unix.SchedGetaffinity(g.tool.process.Pid, &own) != nil || unix.SchedGetaffinity(pid, &added) != nil {
		return
	}
	for i := range own {
		own[i] |= added[i]
	}
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		_ = unix.SchedSetaffinity(id, &own)
	}
	_ = unix.SchedSetaffinity(g.tool.process.Pid, &own)
}

// closeInherited closes what the first rank has got from its launcher, which would take that rank to be alive.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 && isInherited(fd) {
			_ = unix.Close(fd)
		}
	}
}
