// Package resourcemgr submits jobs to managers and knows their states. It takes a
// job that is already rendered, and keeps the launch behind it as opaque JSON.
//
// Each running manager has two goroutines, which end with it: one empties its
// inbox, and one asks its scheduler. A third waits for the loss of its link, if it
// has one, and then logs in again. One more follows what other Slipway
// processes write. A submission has a goroutine that outlives its request, and
// an interactive job one that copies its terminal's output. Close ends them all.
package resourcemgr

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
)

// Options says where a Service keeps things, and whom it tells of changes.
type Options struct {
	// Managers is the folder of the managers' files, and State that of the job records.
	Managers, State string
	Catalog         *definitions.Catalog
	// These three must not block, nor call the Service.
	JobChanged     func(Job)
	JobForgotten   func(id string)
	ManagerChanged func(Manager)
	// Ask puts a question of a login to the user, or fails if nobody can answer.
	Ask func(context.Context, Prompt) (answer string, err error)
}

// Service is the managers and jobs of one user.
type Service struct {
	Options
	store *store.Store
	jobs  *ledger

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	sending    sync.WaitGroup
	sent       chan struct{}
	following  sync.Once
	// closing ends as Close begins, for work that is not worth waiting for.
	closing    context.Context
	beginClose context.CancelFunc
	// followers counts the outputs that are followed on other hosts.
	followers atomic.Int64
	// doubted holds the ids of the jobs that were shown as stale, though their records do not say so.
	doubted sync.Map
	// uses holds the knownUses of ended jobs by id, so that forgetting many jobs reads each record once.
	uses sync.Map

	mu        sync.Mutex
	managers  map[string]*manager
	terminals map[string]*terminal
}

// New returns a Service. It reads nothing and starts nothing until it is used.
func New(options Options) *Service {
	s := &Service{
		Options: options, store: store.New(options.State), sent: make(chan struct{}, 1),
		managers: map[string]*manager{}, terminals: map[string]*terminal{},
	}
	s.jobs = newLedger(s.store, s.announce)
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.closing, s.beginClose = context.WithCancel(s.ctx)
	return s
}

// announce runs for each change to a record, in order.
func (s *Service) announce(r *record) {
	if s.JobChanged(s.explain(r, r.job())); r.State.Final() {
		s.doubted.Delete(r.ID)
	}
	if session := s.running(r.Manager); session != nil {
		session.noticed(r)
	}
}

// follow loads the live jobs, and from then on keeps up with other processes.
func (s *Service) follow() {
	s.following.Do(func() {
		changes := s.store.Follow()
		s.jobs.reload(false)
		s.background.Go(func() {
			ticker := time.NewTicker(100 * time.Millisecond)
			defer ticker.Stop()
			for {
				select {
				case <-s.ctx.Done():
					return
				case <-ticker.C:
				}
				ids, complete := changes.Next()
				for _, id := range ids {
					if _, err := s.jobs.refresh(id, true); fault.Is(err, fault.NotFound) {
						s.forgotten(id)
					}
				}
				if !complete {
					s.jobs.reload(true)
				}
			}
		})
	})
}

// Resume starts, in the background, the managers that have live jobs.
func (s *Service) Resume() {
	s.background.Go(func() {
		s.follow()
		s.catchUp(s.ctx, s.jobs.liveRecords("")...)
	})
}

// EditFile replaces a user's file, which may be absent, with what edit makes of
// it. No other Slipway process edits it meanwhile, and it keeps its permissions.
func (s *Service) EditFile(path string, edit func([]byte) ([]byte, error)) error {
	unlock, err := s.store.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := document.ReadFile(path)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if text, err = edit(text); err != nil {
		return err
	}
	info, absent := os.Stat(path)
	if absent == nil && info.Mode().Perm()&0o200 == 0 {
		return fault.New(fault.Conflict, "%s is read-only", path)
	}
	if err := store.WriteFile(path, text, 0o600); err != nil || absent != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}

// Close lets the submissions in hand finish, ends interactive jobs, and stops
// every manager. Other jobs go on.
func (s *Service) Close() {
	s.beginClose()
	idle := make(chan struct{})
	go func() {
		s.sending.Wait()
		close(idle)
	}()
	for waiting := true; waiting; {
		select {
		case <-s.sent:
		case <-idle:
			waiting = false
		case <-time.After(10 * time.Second):
			// What hangs now is found again, or sent again, by the next process.
			waiting = false
		}
	}
	s.hangUp()
	s.stop()
	s.mu.Lock()
	managers := slices.Collect(maps.Values(s.managers))
	s.mu.Unlock()
	for _, m := range managers {
		s.logOut(m)
	}
	<-idle
	s.background.Wait()
	s.store.Close()
}
