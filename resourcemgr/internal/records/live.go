package records

import (
	"errors"
	"io/fs"
	"slices"

	"slipway/resourcemgr/internal/notify"
	"slipway/resourcemgr/lifecycle"
)

// LiveRecord returns a job that is known to be live, without its launch, or nil.
func (s *Store) LiveRecord(id string) *Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live[id]
}

// Live returns the live jobs of one manager, or with "" of all. It knows all of them once Follow has been called.
func (s *Store) Live(manager string) []*Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	var live []*Record
	for _, r := range s.live {
		if manager == "" || r.Manager == manager {
			live = append(live, r)
		}
	}
	return live
}

// CountLive returns the number of a manager's live jobs.
func (s *Store) CountLive(manager string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.liveCounts[manager]
}

// AnySent reports whether one of a manager's live jobs has reached its scheduler.
func (s *Store) AnySent(manager string) bool {
	return slices.ContainsFunc(s.Live(manager), func(r *Record) bool { return r.State != lifecycle.Submitting })
}

// Dependants returns the live jobs that have yet to start, and wait for the given one.
func (s *Store) Dependants(id string) []*Record {
	return slices.DeleteFunc(s.Live(""), func(r *Record) bool {
		return !r.State.Waiting() || !slices.ContainsFunc(r.After, func(d Dependency) bool { return d.ID == id })
	})
}

// Doomed reports whether a waiting job needs the success of one that has failed.
func (s *Store) Doomed(r *Record) bool {
	return r.State.Waiting() && slices.ContainsFunc(r.After, func(d Dependency) bool {
		parent, err := s.Peek(d.ID)
		return err == nil && d.On != Any && (parent.State == lifecycle.Failed || parent.State == lifecycle.Cancelled)
	})
}

// publish makes a record known in this process. The caller holds the id's lock, so that changes are told in order.
func (s *Store) publish(r *Record, tell bool) {
	s.mu.Lock()
	s.unlist(r.ID)
	if !r.State.Final() {
		s.live[r.ID] = r.WithoutLaunch()
		s.liveCounts[r.Manager]++
	}
	s.mu.Unlock()
	if tell {
		s.listener.Changed(r)
	}
	s.Wake(r.ID)
}

// dropUnreadable drops a job whose record cannot be read, unless the cause may pass, as a file server's does.
func (s *Store) dropUnreadable(id string, cause error) {
	if _, mayPass := errors.AsType[*fs.PathError](cause); !mayPass {
		s.drop(id)
	}
}

// drop takes a job off the live ones.
func (s *Store) drop(id string) {
	s.mu.Lock()
	wasLive := s.unlist(id)
	s.mu.Unlock()
	if wasLive {
		s.Wake(id)
	}
}

// unlist is drop for a caller that holds the mutex.
func (s *Store) unlist(id string) (wasLive bool) {
	r := s.live[id]
	if r != nil {
		delete(s.live, id)
		s.liveCounts[r.Manager]--
	}
	return r != nil
}

// Watch returns a channel that receives when the job may have changed.
func (s *Store) Watch(id string) (changed <-chan struct{}, stop func()) {
	watcher := notify.New()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[id] = append(s.watchers[id], watcher)
	return watcher, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchers[id] = slices.DeleteFunc(s.watchers[id], func(other notify.Signal) bool { return other == watcher })
		if len(s.watchers[id]) == 0 {
			delete(s.watchers, id)
		}
	}
}

// Wake tells a job's watchers to look at it again.
func (s *Store) Wake(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, watcher := range s.watchers[id] {
		watcher.Send()
	}
}
