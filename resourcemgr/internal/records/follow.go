package records

import (
	"log/slog"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
)

// followInterval is how often the changes of other processes are looked for.
const followInterval = 100 * time.Millisecond

// Follow loads the live jobs, and from then on keeps up with other processes. Only the first call does anything.
func (s *Store) Follow() {
	s.startFollowing.Do(func() {
		changes := s.disk.Follow()
		s.reload(false)
		s.following.Go(func() {
			ticker := time.NewTicker(followInterval)
			defer ticker.Stop()
			for tick := 1; ; tick++ {
				select {
				case <-s.closed:
					return
				case <-ticker.C:
					s.readChanges(changes)
				}
				if tick%int(time.Second/followInterval) != 0 {
					continue
				}
				s.saveUnsaved()
				if s.listener.Polled != nil {
					s.listener.Polled()
				}
			}
		})
	})
}

func (s *Store) readChanges(changes *store.Follower) {
	ids, complete := changes.Next()
	for _, id := range ids {
		if _, err := s.refresh(id, true); fault.Is(err, fault.NotFound) {
			s.forgotten(id)
		}
	}
	if !complete {
		s.reload(true)
	}
}

// Refresh is Read, and also publishes what another process has changed in the record.
func (s *Store) Refresh(id string) (*Record, error) { return s.refresh(id, false) }

// refresh tells the listener of a job that was not known to be live only with tellNew.
func (s *Store) refresh(id string, tellNew bool) (*Record, error) {
	unlock := s.disk.LockHere(id)
	defer unlock()
	r, err := s.Read(id)
	if err != nil {
		s.dropUnreadable(id, err)
		return nil, err
	}
	s.publishForeign(r, tellNew)
	return r, nil
}

// reload reads every job that is, or was, live.
func (s *Store) reload(tellNew bool) {
	entries, err := s.disk.Live()
	if err != nil {
		slog.Warn("the live jobs cannot be listed", "error", err)
	}
	// A damaged record is reported to whoever asks for it.
	for _, r := range s.Live("") {
		_, _ = s.Refresh(r.ID)
	}
	for _, entry := range entries {
		if s.LiveRecord(entry.ID) != nil {
			continue
		}
		if r, err := s.refresh(entry.ID, tellNew); err == nil && r.State.Final() {
			s.reindex(r.ID)
		}
	}
}

// publishForeign publishes a record from disk, if another process has changed it.
func (s *Store) publishForeign(r *Record, tellNew bool) {
	switch known := s.LiveRecord(r.ID); {
	case known == nil:
		s.publish(r, tellNew)
	case known.State != r.State:
		// A change that the disk has refused may have the same serial and revision as another process's.
		s.publish(r, true)
	case known.Serial != r.Serial || known.Folder != r.Folder:
		s.publish(r, known.Revision != r.Revision)
	}
}
