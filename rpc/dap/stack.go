package dap

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

func rankName(rank int) string { return "rank " + strconv.Itoa(rank) }

// rankThread is a thread with its rank, which is Slipway's addition to the protocol.
type rankThread struct {
	godap.Thread
	Rank int `json:"rank"`
}

// threads answers from what the session knows, without asking any rank.
func (r *request) threads() work {
	var ranks []debug.Rank
	body := object{}
	if c := r.currentSession(); c != nil {
		ranks = c.Ranks()
		if size := c.Size(); size > 0 {
			body["ranks"] = size
		}
	}
	spread := slices.ContainsFunc(ranks, func(rank debug.Rank) bool { return rank.Host != ranks[0].Host })
	threads := []rankThread{}
	for _, rank := range ranks {
		for _, thread := range rank.Threads {
			name := rankName(rank.Number)
			if thread.ID > 1 {
				name = strings.TrimSpace(fmt.Sprintf("%s thread %d %s", name, thread.ID, thread.Name))
			} else if spread {
				name += " on " + rank.Host
			}
			id := r.handles.threadID(rank.Number, thread.ID)
			threads = append(threads, rankThread{godap.Thread{Id: id, Name: name}, rank.Number})
		}
	}
	// MPI's own threads would push most ranks out of sight.
	slices.SortStableFunc(threads, func(a, b rankThread) int {
		return min(a.Id, furtherThreads) - min(b.Id, furtherThreads)
	})
	body["threads"] = threads
	r.reply(body, nil)
	return nil
}

func (c *session) stopOf(rank int) (*gdb.Stop, error) {
	for _, known := range c.Ranks() {
		if known.Number != rank {
			continue
		}
		if known.Stop == nil {
			return nil, gdb.ErrRunning
		}
		return known.Stop, nil
	}
	return nil, fault.New(fault.NotFound, "%s is not under the debugger", rankName(rank))
}

func stackTrace(r *request, c *session, a *godap.StackTraceArguments) work {
	t := r.handles.thread(a.ThreadId)
	stop, err := c.stopOf(t.rank)
	if err != nil {
		return done(nil, err)
	}
	from, count := max(a.StartFrame, 0), max(a.Levels, 0)
	wait := c.frames(t, stop.Top, from, count)
	return func() (any, error) {
		stack, err := wait(r.ctx)
		frames := make([]godap.StackFrame, len(stack.Frames))
		for i, frame := range stack.Frames {
			frames[i] = r.frame(c, t, from+i, frame)
			if t.number == stop.Thread && from+i < stop.Frame {
				passOver(&frames[i])
			}
		}
		total := from + len(frames)
		if stack.More {
			// A client asks on until it gets fewer than it wanted.
			total += max(count, 1)
		}
		return object{"stackFrames": frames, "totalFrames": total}, err
	}
}

// frames uses the start of the stack that has come with the stop if it can, which saves each rank a round trip.
func (c *session) frames(t thread, top *gdb.Stack, from, count int) func(context.Context) (gdb.Stack, error) {
	isThisThread := top != nil && top.Thread == t.number
	if !isThisThread || (top.More && (count == 0 || from+count > len(top.Frames))) {
		stack := gdb.Container{Place: gdb.Place{Thread: t.number}}
		return debug.Ask(c.Session, t.rank, relay.Stack, relay.PageParams{Container: stack, Start: from, Count: count})
	}
	part := gdb.Stack{Frames: top.Frames[min(from, len(top.Frames)):], More: top.More}
	if count > 0 && count < len(part.Frames) {
		part.Frames, part.More = part.Frames[:count], true
	}
	return func(context.Context) (gdb.Stack, error) { return part, nil }
}

func (s *server) frame(c *session, t thread, index int, frame gdb.Frame) godap.StackFrame {
	container := gdb.Container{Place: gdb.Place{Thread: t.number, Frame: index}}
	id := s.handles.refer(reference{rank: t.rank, Container: container, function: frame.Function})
	shown := godap.StackFrame{
		Id:                          id,
		Name:                        frame.Function,
		InstructionPointerReference: s.handles.address(t.rank, frame.Address),
	}
	if frame.File != "" {
		shown.Source = s.source(c, t.rank, frame.File)
		shown.Line = frame.Line - s.lineShift()
		shown.Column = 1 - s.lineShift()
	} else if frame.Library != "" {
		shown.Name += " in " + path.Base(frame.Library)
	}
	if !frame.Own {
		// Editors then show the innermost frame that is the user's.
		shown.PresentationHint = "subtle"
		if shown.Source != nil && shown.Source.SourceReference > 0 {
			shown.Source.PresentationHint = "deemphasize"
		}
	}
	return shown
}

// source names the local copy of a file, or else lets the client ask for the host's.
func (s *server) source(c *session, rank int, file string) *godap.Source {
	return s.sourceNamed(rank, file, c.Local(file))
}

func (s *server) sourceNamed(rank int, file, local string) *godap.Source {
	if _, err := os.Stat(local); err == nil && filepath.IsAbs(local) {
		return &godap.Source{Name: filepath.Base(local), Path: local}
	}
	return &godap.Source{
		Name:            path.Base(file),
		Path:            file,
		SourceReference: s.handles.fileID(remoteFile{rank, file}),
		Origin:          "on the cluster",
	}
}

func source(r *request, c *session, a *godap.SourceArguments) work {
	if a.Source != nil && a.Source.SourceReference > 0 {
		a.SourceReference = a.Source.SourceReference
	}
	file, known := r.handles.file(a.SourceReference)
	if !known {
		return done(nil, fault.New(fault.NotFound, "no stack has named that source"))
	}
	wait := debug.Ask(c.Session, file.rank, relay.ReadSource, file.path)
	return func() (any, error) {
		text, err := wait(r.ctx)
		return object{"content": text}, err
	}
}
