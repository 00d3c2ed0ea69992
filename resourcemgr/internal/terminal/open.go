package terminal

import (
	"context"
	"slices"
	"time"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
)

// maxGreeting is how much of a terminal's output is searched for the job's native id.
const maxGreeting = 16 << 10

// Open starts an interactive job, and waits until it has a native id. That is returned if it comes from the
// scheduler's greeting. If it comes from the job's journal, or from the find command, it is on record already.
func (s *Terminals) Open(
	ctx context.Context, m *monitor.Monitor, r *records.Record, submission *scheduler.Submission,
) (nativeID string, _ error) {
	changed, stop := s.records.Watch(r.ID)
	defer stop()
	device, limit, err := submission.OpenTerminal(ctx)
	if err != nil {
		return "", err
	}
	t := &terminal{device: device, job: r, submission: submission, ended: make(chan struct{})}
	s.mu.Lock()
	s.byFolder[r.Folder] = t
	s.mu.Unlock()
	greeted := make(chan string, 1)
	s.background.Go(func() {
		s.copyOutput(m, t, greeted)
		s.finish(m, t)
	})
	m.AskFresh()

	timeout := time.After(limit)
	for {
		select {
		case nativeID := <-greeted:
			return nativeID, nil
		case <-changed:
			if current, err := s.records.Latest(r); err != nil || current.NativeID != "" {
				return "", err
			}
			continue
		case <-ctx.Done():
		case <-timeout:
		case <-t.ended:
		}
		t.hangUp()
		<-t.ended
		return s.explainEnd(ctx, m, t)
	}
}

// explainEnd is the result of Open for a terminal that has ended before its job was known to have a native id.
func (s *Terminals) explainEnd(ctx context.Context, m *monitor.Monitor, t *terminal) (nativeID string, _ error) {
	nativeID = t.submission.NativeID(t.greeting)
	switch current, err := s.records.Latest(t.job); {
	case err != nil || nativeID != "" || current.NativeID != "":
		return nativeID, err
	case current.Cancelling:
		return "", s.canceller.CancelInterrupted(ctx, m, t.job)
	}
	return "", t.submission.Refusal(t.greeting)
}

// copyOutput appends what a terminal shows to its job's stdout, until it ends. It sends greeted the job's native id.
func (s *Terminals) copyOutput(m *monitor.Monitor, t *terminal, greeted chan<- string) {
	ctx := context.WithoutCancel(m.Context())
	stdout := jobscript.Path(m.JobDirectory(t.job), string(records.Stdout), records.NoTask)
	buffer := make([]byte, 32<<10)
	var nativeID string
	for {
		n, err := t.device.Read(buffer)
		if err != nil {
			return
		}
		// On a full disk the output is lost, but the program must not block.
		_ = m.Host.Write(ctx, host.File{Path: stdout, Data: buffer[:n], Mode: host.Append})
		s.records.Wake(t.job.ID)
		if nativeID != "" || len(t.greeting) >= maxGreeting {
			continue
		}
		t.greeting = append(t.greeting, buffer[:n]...)
		nativeID = t.submission.NativeID(t.greeting)
		if nativeID != "" {
			greeted <- nativeID
		}
	}
}

// finish brings a job up to date once its terminal has ended, and lets go of the terminal.
func (s *Terminals) finish(m *monitor.Monitor, t *terminal) {
	t.hangUp()
	_ = m.Reread(context.WithoutCancel(m.Context()), t.job)
	if m.Lost() {
		// If this fails, the job ends when the SSH server notices the loss.
		_, _ = m.Update(t.job, orphan)
	}
	s.mu.Lock()
	delete(s.byFolder, t.job.Folder)
	s.mu.Unlock()
	close(t.ended)
	s.records.Wake(t.job.ID)
	if s.records.LiveRecord(t.job.ID) != nil {
		m.AskAll(monitor.FirstPause)
	}
}

// orphan puts on record that a job has lost its terminal with the link. An SSH server that
// has not noticed keeps the job running, so whoever next finds it live cancels it.
func orphan(r *records.Record) {
	if r.NativeID != "" && !r.State.Final() {
		r.Owner, r.Cancelling, r.Canceller = "", true, records.Anyone
		r.Notices = append(slices.Clip(r.Notices), "its terminal was lost with the link to "+r.Host)
	}
}

func isOrphan(r *records.Record) bool { return r != nil && r.Cancelling && r.Owner == "" }
