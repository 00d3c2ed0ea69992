// Package terminal holds the terminals of the interactive jobs that this process has started.
// Each has a goroutine that copies what it shows to the job's stdout. Close ends them all.
package terminal

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/lifecycle"
)

// Records is what terminals need of the job records.
type Records interface {
	Peek(id string) (*records.Record, error)
	Latest(job *records.Record) (*records.Record, error)
	LiveRecord(id string) *records.Record
	Watch(id string) (changed <-chan struct{}, stop func())
	Wake(id string)
}

// Queries waits for a job's state.
type Queries interface {
	Wait(ctx context.Context, id string, task int, until lifecycle.State) (records.Job, error)
}

// Canceller cancels a job whose submission has no known outcome.
type Canceller interface {
	CancelInterrupted(ctx context.Context, m *monitor.Monitor, r *records.Record) error
}

// Terminals is the open terminals.
type Terminals struct {
	records   Records
	queries   Queries
	canceller Canceller

	background sync.WaitGroup

	mu       sync.Mutex
	byFolder map[string]*terminal
}

// New returns Terminals, with none open.
func New(stored Records, queries Queries, canceller Canceller) *Terminals {
	return &Terminals{records: stored, queries: queries, canceller: canceller, byFolder: map[string]*terminal{}}
}

// terminal is that of one job.
type terminal struct {
	device     host.Terminal
	job        *records.Record
	submission *scheduler.Submission
	closing    sync.Once
	typing     sync.Mutex
	// ended closes once all that the terminal has shown is in the job's stdout.
	ended chan struct{}
	// greeting is the start of that, which holds the scheduler's own words.
	greeting []byte
}

func (t *terminal) hangUp() { t.closing.Do(func() { _ = t.device.Close() }) }

func (s *Terminals) of(r *records.Record) *terminal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byFolder[r.Folder]
}

// IsOpen reports whether a job's terminal may still add to its output.
func (s *Terminals) IsOpen(r *records.Record) bool { return s.of(r) != nil }

// AwaitEnd waits until a job's terminal is no longer open, or ctx ends.
func (s *Terminals) AwaitEnd(ctx context.Context, r *records.Record) {
	if t := s.of(r); t != nil {
		select {
		case <-t.ended:
		case <-ctx.Done():
		}
	}
}

// HangUp closes a job's terminal, if this process has it.
func (s *Terminals) HangUp(r *records.Record) {
	if t := s.of(r); t != nil {
		t.hangUp()
	}
}

// Close ends the interactive jobs, which cannot outlive this process. It gives cancelJob a moment for each,
// and then hangs up, which ends the job even if the scheduler cannot be reached.
func (s *Terminals) Close(cancelJob func(id string)) {
	s.mu.Lock()
	open := slices.Collect(maps.Values(s.byFolder))
	s.mu.Unlock()
	var ending sync.WaitGroup
	for _, t := range open {
		cancelled := make(chan struct{})
		s.background.Go(func() {
			defer close(cancelled)
			if _, err := s.records.Latest(t.job); err == nil {
				cancelJob(t.job.ID)
			}
		})
		ending.Go(func() {
			select {
			case <-cancelled:
			case <-time.After(2 * monitor.BriefWait):
			}
			t.hangUp()
			<-t.ended
		})
	}
	ending.Wait()
}

// Wait waits for the goroutines that Close has left, once the managers are closed.
func (s *Terminals) Wait() { s.background.Wait() }
