package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/proc"
)

const (
	// inputBacklog is the number of texts that may wait for room in the pipe.
	inputBacklog = 1000
	// inputInterval is how often the program is checked for a read of its input, of which a pipe's writer is not told.
	inputInterval = 200 * time.Millisecond
)

// input is the standard input of a rank, for what the user types. It is nil for a rank that reads none of that.
type input struct {
	// labelled is whether the program's output is passed on only in whole lines.
	labelled bool
	// written counts the texts that have gone into the pipe, and drained closes after the last.
	written atomic.Int64
	drained chan struct{}

	mu    sync.Mutex
	texts chan string
	ended bool
}

// openInput gives rank 0 a pipe in place of /dev/null, as a launcher on a terminal would.
// It changes this process's own input, which the program then inherits.
func openInput(plan Plan, rank int) (*input, error) {
	if !plan.Input || rank != 0 {
		return nil, nil //nolint:nilnil // A nil input is one that refuses text.
	}
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	pipe, err := dupAboveAll(uintptr(ends[1]), false)
	if err != nil {
		return nil, err
	}
	if plan.Labelled {
		// This has stdbuf's library buffer the input as a terminal's is, so that C flushes a prompt before it reads.
		if err := os.Setenv("_STDBUF_I", "L"); err != nil {
			return nil, err
		}
	}
	in := &input{labelled: plan.Labelled, drained: make(chan struct{}), texts: make(chan string, inputBacklog)}
	go in.feed(pipe)
	return in, unix.Dup3(ends[0], 0, 0)
}

func (in *input) feed(pipe *os.File) {
	defer close(in.drained)
	defer pipe.Close()
	for text := range in.texts {
		// This process has the other end too, so the write cannot fail.
		_, _ = pipe.WriteString(text)
		in.written.Add(1)
	}
}

// give takes a session's input, and never waits for the program to read it.
func (in *input) give(_ context.Context, p InputParams) (Nothing, error) {
	if in == nil {
		return Nothing{}, errors.New(
			"the program takes no typed input, since it was attached to, or its launch has stdin or is interactive")
	}
	if p.Text != "" {
		if err := in.add(p.Text); err != nil {
			return Nothing{}, err
		}
	}
	if p.End {
		in.end()
	}
	return Nothing{}, nil
}

func (in *input) add(text string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.ended {
		return errors.New("the program's input has been ended; restart to give it more")
	}
	select {
	case in.texts <- text:
		return nil
	default:
		return errors.New("the program has yet to read its earlier input")
	}
}

// end has the program read the end of its input, after all that has been given.
func (in *input) end() {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.ended {
		in.ended = true
		close(in.texts)
	}
}

// announceWaits tells the session whenever a process begins to wait for input, until that or the input has ended.
func (in *input) announceWaits(s *server, pid int) {
	if in == nil {
		return
	}
	tick := time.NewTicker(inputInterval)
	defer tick.Stop()
	// told is the session that knows of the present wait, and after is how many texts had been written by then.
	var told *jsonrpc2.Conn
	after := int64(-1)
	for !proc.ReadStat(pid).Ended() {
		select {
		case <-in.drained:
			return
		case <-tick.C:
		}
		session, written := s.conn.Load(), in.written.Load()
		if !awaitsInput(pid) {
			told = nil
			continue
		}
		if written != after && in.labelled {
			// The prompt may be a line that has no end yet.
			_, _ = os.Stdout.WriteString("\n")
		}
		if written != after || told != session {
			s.notify(gdb.Event{AwaitsInput: true})
		}
		told, after = session, written
	}
}

// awaitsInput reports whether a process sleeps in a read of this one's standard input.
func awaitsInput(pid int) bool {
	if proc.ReadStat(pid).State != "S" {
		return false
	}
	call, err := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", pid))
	reads := strings.HasPrefix(string(call), fmt.Sprintf("%d 0x0 ", unix.SYS_READ))
	if errors.Is(err, fs.ErrPermission) {
		// Under Yama only an ancestor may read that. Anyone may see that the process waits for some pipe.
		function, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", pid))
		reads = strings.Contains(string(function), "pipe_")
	}
	// It may have opened something else as its input.
	theirs, errTheirs := os.Stat(fmt.Sprintf("/proc/%d/fd/0", pid))
	ours, errOurs := os.Stdin.Stat()
	return reads && errTheirs == nil && errOurs == nil && os.SameFile(theirs, ours)
}
