package relay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"slipway/launch/debug/adapter"
	"slipway/resourcemgr/private"
)

// adapterVariable tells a rank's processes the name of the relay's socket.
const adapterVariable = "SLIPWAY_ADAPTER"

// greeting is the JSON object that a process sends first. It then waits, and speaks DAP if the relay does.
type greeting struct {
	// Rank and Ranks are set if a launcher within the job's rank has numbered the process.
	Rank  *int `json:"rank"`
	Ranks int  `json:"ranks"`
	// Error says why the process cannot be debugged.
	Error string `json:"error"`
}

// listenForAdapters listens on an abstract Unix socket, which leaves no file on a node whose job is killed.
func listenForAdapters() (listener net.Listener, name string, err error) {
	name = "slipway-" + rand.Text()
	listener, err = net.Listen("unix", "@"+name)
	return listener, name, err
}

// acceptAdapters passes on the connections of this user's processes, and drops the rest unread.
func acceptAdapters(listener net.Listener, join func(net.Conn, *os.Process, greeting)) {
	private.AcceptAll(listener, func(conn net.Conn) {
		go func() {
			defer conn.Close()
			peer, err := peerOf(conn.(*net.UnixConn))
			if err != nil || int(peer.Uid) != os.Geteuid() {
				return
			}
			// This never fails on Linux.
			process, _ := os.FindProcess(int(peer.Pid))
			var g greeting
			if json.NewDecoder(conn).Decode(&g) == nil {
				join(conn, process, g)
			}
		}()
	})
}

func peerOf(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	errControl := raw.Control(func(fd uintptr) {
		peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return peer, errors.Join(err, errControl)
}

// join debugs a process until it ends or is detached.
func (r *adaptedRank) join(conn net.Conn, process *os.Process, g greeting) {
	if g.Error != "" {
		r.refuse(process, g.Error)
		return
	}
	d, leave := r.admit(process, g)
	if d == nil {
		return
	}
	d.Serve(conn)
	r.mu.Lock()
	delete(r.processes, d)
	r.mu.Unlock()
	leave()
}

// refuse deals with a process that has no debugger. That fails the rank only if it is the program itself, since a
// script may run other interpreters on its way.
func (r *adaptedRank) refuse(process *os.Process, why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.isReleased:
	case !r.hasFirst && r.child != nil && r.child.Pid == process.Pid:
		r.hasFirst = true
		r.first.Fail(errors.New(why))
		_ = process.Kill()
	default:
		warn("process %d of rank %d runs without the debugger: %s", process.Pid, r.hello.Rank, why)
	}
}

// admit returns the debugger for a process, or nil if it is to run free. leave ends its link to the session.
func (r *adaptedRank) admit(process *os.Process, g greeting) (d *adapter.Debugger, leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.isReleased:
		return nil, nil
	case !r.hasFirst:
		r.hasFirst = true
		r.processes[r.first] = process
		go r.input.announceWaits(r.server, process.Pid)
		return r.first, func() {}
	}
	worker := &Worker{Rank: g.Rank, Ranks: max(g.Ranks, r.plan.Adapter.Ranks)}
	if worker.Rank == nil && len(r.processes) == 0 {
		// A script has run one program, and this is its next.
		worker.Rank = &r.hello.Rank
	}
	// The session need not wait for the adapter, so it knows of all workers before the first of them stops.
	s, d := r.newServer(func(context.Context) error { return nil })
	r.processes[d] = process
	go r.input.announceWaits(s, process.Pid)
	link := &uplink{directory: r.program.Place.Directory, hello: r.hello, serve: s.serve}
	link.hello.Instance, link.hello.Worker = rand.Text(), worker
	ctx, stop := context.WithCancel(context.Background())
	// If no session comes, it is the rank's own link that ends the job.
	r.workers.Go(func() { _ = link.reconnect(ctx, r.plan.Grace) })
	return d, func() {
		s.awaitLeaveReply()
		stop()
	}
}
