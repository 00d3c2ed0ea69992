package resourcemgr

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// terminal is the terminal of an interactive job that this process started.
type terminal struct {
	host.Terminal
	job     *record
	closing sync.Once
	typing  sync.Mutex
	// ended closes once all that the terminal showed is in the job's stdout.
	ended chan struct{}
	// greeting is the start of that, which holds the scheduler's own words.
	greeting []byte
}

const maxGreeting = 16 << 10

func (t *terminal) close() { t.closing.Do(func() { _ = t.Close() }) }

func (t *terminal) wait(ctx context.Context) {
	select {
	case <-t.ended:
	case <-ctx.Done():
	}
}

func (s *Service) terminal(r *record) *terminal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.terminals[r.Folder]
}

// openTerminal starts an interactive job, and waits until it has an id: from the
// scheduler's greeting, from the job's own record, or from the find command.
func (c *session) openTerminal(ctx context.Context, r *record, command host.Command) (string, error) {
	s := c.service
	changed, stop := s.jobs.watch(r.ID)
	defer stop()
	device, err := c.host.Terminal(ctx, command)
	if err != nil {
		return "", err
	}
	t, named := &terminal{Terminal: device, job: r, ended: make(chan struct{})}, make(chan string, 1)
	s.mu.Lock()
	s.terminals[r.Folder] = t
	s.mu.Unlock()
	s.background.Go(func() { c.copyTerminal(r, t, named) })
	c.askFresh()
	for timeout := time.After(command.Timeout); ; {
		select {
		case nativeID := <-named:
			return nativeID, nil
		case <-changed:
			if current, err := s.jobs.latest(r); err != nil || current.NativeID != "" {
				return "", err
			}
			continue
		case <-ctx.Done():
		case <-timeout:
		case <-t.ended:
		}
		t.close()
		<-t.ended
		return c.explainTerminal(ctx, r, t, command)
	}
}

// explainTerminal says why a terminal ended before its job was known to have an id.
func (c *session) explainTerminal(ctx context.Context, r *record, t *terminal, command host.Command) (string, error) {
	current, err := c.service.jobs.latest(r)
	nativeID, reading := c.readGreeting(t.greeting)
	switch {
	case err != nil || nativeID != "" || current.NativeID != "":
		return nativeID, err
	case current.Cancelling:
		return "", c.cancelInterrupted(ctx, r)
	}
	verdict := c.definition().Judge(definitions.Interactive, reading, "", 1)
	return "", cmp.Or(verdict.Err(c.subject(definitions.Interactive, command)), fault.At("interactive", "%s", verdict.Words))
}

func (c *session) readGreeting(greeting []byte) (nativeID string, reading definitions.Reading) {
	whole := greeting[:bytes.LastIndexByte(greeting, '\n')+1]
	reading = c.definition().Read(definitions.Interactive, strings.NewReader(strings.ReplaceAll(string(whole), "\r", "")), func(reply definitions.Record) {
		nativeID = cmp.Or(nativeID, reply.NativeID)
	})
	return nativeID, reading
}

func (c *session) copyTerminal(r *record, t *terminal, named chan<- string) {
	s, ctx := c.service, context.WithoutCancel(c.ctx)
	stdout := host.File{Path: jobscript.Path(c.jobDirectory(r), string(Stdout), NoTask), Mode: host.Append}
	var nativeID string
	for buffer := make([]byte, 32<<10); ; {
		n, err := t.Read(buffer)
		if err != nil {
			break
		}
		// On a full disk the output is lost, but the program must not block.
		stdout.Data = buffer[:n]
		_ = c.host.Write(ctx, stdout)
		s.jobs.wake(r.ID)
		if nativeID == "" && len(t.greeting) < maxGreeting {
			t.greeting = append(t.greeting, buffer[:n]...)
			if nativeID, _ = c.readGreeting(t.greeting); nativeID != "" {
				named <- nativeID
			}
		}
	}
	t.close()
	if _ = c.reread(ctx, r); c.lost() {
		c.orphan(r)
	}
	s.mu.Lock()
	delete(s.terminals, r.Folder)
	s.mu.Unlock()
	close(t.ended)
	if s.jobs.wake(r.ID); s.jobs.cached(r.ID) != nil {
		c.askAll(firstPause)
	}
}

// orphan puts on record that a job has lost its terminal with the link. A server that
// has not noticed keeps the job running, so whoever next finds it live cancels it.
func (c *session) orphan(r *record) {
	// If this fails, the job ends when the server does notice.
	_, _ = c.update(r, func(r *record) {
		if r.NativeID != "" && !r.State.Final() {
			r.Owner, r.Cancelling, r.Canceller = "", true, anyone
			r.Notices = append(slices.Clip(r.Notices), "its terminal was lost with the link to "+r.Host)
		}
	})
}

func (r *record) orphaned() bool { return r != nil && r.Cancelling && r.Owner == "" }

// Input is what to do to an interactive job's terminal.
type Input struct {
	Text    string `json:"text,omitempty" jsonschema:"What to type. A line needs its newline."`
	EOF     bool   `json:"eof,omitempty" jsonschema:"Then type Ctrl-D."`
	Rows    int    `json:"rows,omitempty" jsonschema:"With columns, the terminal's new size."`
	Columns int    `json:"columns,omitempty"`
}

// Type sends input to an interactive job.
func (s *Service) Type(ctx context.Context, id string, input Input) (Job, error) {
	if (input.Rows > 0) != (input.Columns > 0) || min(input.Rows, input.Columns) < 0 || max(input.Rows, input.Columns) > 9999 {
		return Job{}, fault.At("rows", "give both rows and columns, from 1 to 9999")
	}
	r, err := s.jobs.peek(id)
	if err == nil && !r.Interactive {
		err = fault.New(fault.Conflict, "job %s is not interactive, so it has no terminal; a batch job reads the file in its launch's stdin", id)
	}
	if err != nil {
		return Job{}, err
	}
	// What is typed before the job starts is dropped by some schedulers.
	until := lifecycle.Queued
	if input.Text != "" || input.EOF {
		until = lifecycle.Running
	}
	job, err := s.Wait(ctx, id, NoTask, until)
	t := s.terminal(r)
	switch {
	case err != nil:
		return Job{}, err
	case job.State.Final():
		return Job{}, fault.New(fault.Conflict, "job %s is %s, and takes no more input", id, job.State)
	case t == nil && s.jobs.cached(id).orphaned():
		return Job{}, fault.New(fault.Conflict, "job %s has lost its terminal with the link to %s, and is being cancelled", id, r.Host)
	case t == nil:
		return Job{}, fault.New(fault.Conflict, "the terminal of job %s belongs to the Slipway process that submitted it", id)
	}
	t.typing.Lock()
	defer t.typing.Unlock()
	if input.Rows > 0 {
		err = t.Resize(input.Rows, input.Columns)
	}
	if input.EOF {
		input.Text += "\x04"
	}
	if err == nil {
		_, err = t.Write([]byte(input.Text))
	}
	if err != nil {
		return Job{}, fault.New(fault.Conflict, "job %s is not reading its terminal: %w", id, err)
	}
	return job, nil
}

// hangUp cancels the interactive jobs, which cannot outlive this process.
func (s *Service) hangUp() {
	s.mu.Lock()
	terminals := slices.Collect(maps.Values(s.terminals))
	s.mu.Unlock()
	var ending sync.WaitGroup
	for _, t := range terminals {
		ending.Go(func() {
			// If the scheduler cannot be reached, hanging up ends the job too.
			cancelled := make(chan struct{})
			s.background.Go(func() {
				defer close(cancelled)
				if _, err := s.jobs.latest(t.job); err == nil {
					_, _ = s.Cancel(s.ctx, t.job.ID, NoTask)
				}
			})
			select {
			case <-cancelled:
			case <-time.After(2 * patience):
			}
			t.close()
			<-t.ended
		})
	}
	ending.Wait()
}
