package terminal

import (
	"context"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Input is what to do to an interactive job's terminal.
type Input struct {
	Text    string `json:"text,omitempty" jsonschema:"What to type. A line needs its newline."`
	EOF     bool   `json:"eof,omitempty" jsonschema:"Then type Ctrl-D."`
	Rows    int    `json:"rows,omitempty" jsonschema:"With columns, the terminal's new size."`
	Columns int    `json:"columns,omitempty"`
}

// Type sends input to an interactive job.
func (s *Terminals) Type(ctx context.Context, id string, input Input) (records.Job, error) {
	smaller, larger := min(input.Rows, input.Columns), max(input.Rows, input.Columns)
	if smaller < 0 || larger > 9999 || (smaller == 0 && larger > 0) {
		return records.Job{}, fault.At("rows", "give both rows and columns, from 1 to 9999")
	}
	r, err := s.records.Peek(id)
	if err != nil {
		return records.Job{}, err
	}
	if !r.Interactive {
		return records.Job{}, fault.New(fault.Conflict,
			"job %s is not interactive, so it has no terminal; a batch job reads the file in its launch's stdin", id)
	}
	// What is typed before the job starts is dropped by some schedulers.
	until := lifecycle.Queued
	if input.Text != "" || input.EOF {
		until = lifecycle.Running
	}
	job, err := s.queries.Wait(ctx, id, records.NoTask, until)
	if err != nil {
		return records.Job{}, err
	}
	t := s.of(r)
	switch {
	case job.State.Final():
		return records.Job{}, fault.New(fault.Conflict, "job %s is %s, and takes no more input", id, job.State)
	case t == nil && isOrphan(s.records.LiveRecord(id)):
		return records.Job{}, fault.New(fault.Conflict,
			"job %s has lost its terminal with the link to %s, and is being cancelled", id, r.Host)
	case t == nil:
		return records.Job{}, fault.New(fault.Conflict,
			"the terminal of job %s belongs to the Slipway process that submitted it", id)
	}
	if err := t.send(input); err != nil {
		return records.Job{}, fault.New(fault.Conflict, "job %s is not reading its terminal: %w", id, err)
	}
	return job, nil
}

func (t *terminal) send(input Input) error {
	t.typing.Lock()
	defer t.typing.Unlock()
	if input.Rows > 0 {
		if err := t.device.Resize(input.Rows, input.Columns); err != nil {
			return err
		}
	}
	if input.EOF {
		input.Text += "\x04"
	}
	_, err := t.device.Write([]byte(input.Text))
	return err
}
