//go:build unix

package host

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// umask spares each job script a fork to learn it. Reading it means setting it,
// which is safe only before any goroutine runs.
var umask = func() string {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return fmt.Sprintf("SLIPWAY_UMASK=%04o", mask)
}()

// hideDescriptors keeps jobs from inheriting the pipes and locks that Slipway itself
// inherited, since whoever handed them over would wait for the jobs' end.
var hideDescriptors = sync.OnceFunc(func() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if descriptor, err := strconv.Atoi(entry.Name()); err == nil && descriptor > 2 {
			syscall.CloseOnExec(descriptor)
		}
	}
})

func (l *local) Detach(ctx context.Context, command Command) (int, error) {
	command.Env = append(slices.Clip(command.Env), umask)
	cmd, err := l.prepare(context.WithoutCancel(ctx), command)
	if err != nil {
		return 0, err
	}
	children.start.Do(children.listen)
	if err := l.start(cmd, command); err != nil {
		return 0, err
	}
	pid := cmd.Process.Pid
	_ = cmd.Process.Release()
	children.add(pid)
	return pid, nil
}

// reaper collects detached children. Waiting for each would cost a thread apiece.
type reaper struct {
	start sync.Once

	mu    sync.Mutex
	pids  map[int]bool
	ended chan struct{}
}

var children = reaper{pids: map[int]bool{}, ended: make(chan struct{})}

func (r *reaper) listen() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for range signals {
			r.mu.Lock()
			for pid := range r.pids {
				r.collect(pid)
			}
			r.mu.Unlock()
		}
	}()
}

func (r *reaper) add(pid int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pids[pid] = true
	r.collect(pid)
}

func (r *reaper) collect(pid int) {
	if got, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); got == pid {
		delete(r.pids, pid)
		close(r.ended)
		r.ended = make(chan struct{})
	}
}

// next returns a channel that closes when the next child has ended.
func (r *reaper) next() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}
