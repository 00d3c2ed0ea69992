package resourcemgr

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// ledger reads and changes records, remembers the live ones, and tells of each change.
type ledger struct {
	store    *store.Store
	announce func(*record)

	mu sync.Mutex
	// live holds its records without their launches.
	live map[string]*record
	// counts holds how many of them each manager has.
	counts map[string]int
	// unsaved holds what a full or read-only disk refused, so that this process still tells the truth.
	unsaved  map[string]*record
	watchers map[string][]chan struct{}
}

func newLedger(records *store.Store, announce func(*record)) *ledger {
	return &ledger{
		store: records, announce: announce,
		live: map[string]*record{}, counts: map[string]int{}, unsaved: map[string]*record{}, watchers: map[string][]chan struct{}{},
	}
}

var errDamaged = errors.New("is damaged")

func noSuchJob(id string) error {
	return fault.New(fault.NotFound, "there is no job %.100q", id).Advise(fault.ListJobs, "job/list shows the jobs")
}

// readDisk needs no lock: it never returns a state older than one that was saved before it began.
func (l *ledger) readDisk(id string) (*record, error) {
	r, err := l.readFile(id)
	if err != nil || r.State.Final() {
		return r, err
	}
	line, err := l.store.Amendment(r.entry())
	if err != nil {
		return nil, err
	}
	if line == nil {
		return l.readFile(id)
	}
	later := &record{}
	if json.Unmarshal(line, later) != nil || later.check(id) != nil {
		if err := refuseNewer(id, line); err != nil {
			return nil, err
		}
	} else if later.Serial > r.Serial && later.Folder == r.Folder {
		later.Launch, r = r.Launch, later
	}
	return r, nil
}

func (l *ledger) readFile(id string) (*record, error) {
	if !validID.MatchString(id) {
		return nil, noSuchJob(id)
	}
	data, err := l.store.Read(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noSuchJob(id)
	}
	if err != nil {
		return nil, err
	}
	r := &record{}
	if err = json.Unmarshal(data, r); err == nil {
		err = r.check(id)
	}
	if err != nil {
		if newer := refuseNewer(id, data); newer != nil {
			return nil, newer
		}
		damaged := fault.New(fault.Invalid, "the record of job %s, %s, %w (%w)", id, l.store.Path(id), errDamaged, err).
			Advise(fault.ForgetDamaged, "restore it from a backup, or set it aside with job/forget")
		damaged.Problems = fault.Problems{{File: l.store.Path(id), Key: "id", Message: "the job's record is damaged"}}
		return nil, damaged
	}
	return r, nil
}

// read returns the whole of a record, as it is now.
func (l *ledger) read(id string) (*record, error) {
	r, err := l.readDisk(id)
	if err != nil {
		return nil, err
	}
	return l.orUnsaved(r), nil
}

func (l *ledger) orUnsaved(r *record) *record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if unsaved := l.unsaved[r.ID]; unsaved != nil && unsaved.Serial > r.Serial {
		return unsaved
	}
	delete(l.unsaved, r.ID)
	return r
}

// create stores a new record, or returns the one that has its id.
func (l *ledger) create(r *record) (existing *record, err error) {
	unlock, err := l.store.Lock(r.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if existing, err := l.read(r.ID); !fault.Is(err, fault.NotFound) {
		return existing, err
	}
	r.Format, r.Revision, r.Serial = format, 1, 1
	if err := l.write(nil, r); err != nil {
		return nil, err
	}
	l.publish(r, true)
	return nil, nil
}

// write saves r in the place of stored, which is nil for a new job.
func (l *ledger) write(stored, r *record) error {
	var before *store.Entry
	if stored != nil {
		before = new(stored.entry())
	}
	if before != nil && before.Live && !r.State.Final() {
		if line, err := json.Marshal(r.light()); err == nil && l.store.Amend(r.entry(), line) {
			return nil
		}
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return l.store.Write(before, r.entry(), append(data, '\n'))
}

// update changes a job's record as it is on disk, while no other process can.
func (l *ledger) update(job *record, change func(*record)) (*record, error) {
	id := job.ID
	unlock, unsaved := l.store.Lock(id)
	if unsaved != nil {
		unlock = l.store.LockHere(id)
	}
	defer unlock()
	stored, err := l.readDisk(id)
	if err != nil {
		l.dropFor(id, err)
		return nil, err
	}
	if !stored.is(job) {
		return nil, noSuchJob(id)
	}
	old := l.orUnsaved(stored)
	l.catchUp(old, false)
	r := old.clone()
	change(r)
	if len(r.Tasks) > 0 {
		r.Status = lifecycle.Sum(r.Unit, r.Tasks)
	}
	if reflect.DeepEqual(old, r) {
		return old, nil
	}
	before := *old
	if r.State == lifecycle.Submitting {
		// Its folder is no news until there is something to read there.
		before.Directory = r.Directory
	}
	visible := !reflect.DeepEqual(before.job(), r.job()) || (r.State == lifecycle.Submitting && r.Owner != old.Owner)
	var passing *record
	if old.State.Waiting() && r.State.Final() && !r.Started.IsZero() && len(r.Tasks) == 0 {
		// A quick job's start and end arrive together. Clients see both.
		r.Revision++
		passing = r.clone()
		passing.State, passing.NativeState, passing.Reason, passing.Signal = lifecycle.Running, "", "", ""
		passing.ExitCode, passing.Ended = nil, old.Ended
	}
	if r.Serial++; visible {
		r.Revision++
	}
	if unsaved == nil {
		unsaved = l.write(stored, r)
	}
	if unsaved != nil {
		l.mu.Lock()
		if len(l.unsaved) == 0 {
			slog.Warn("a job's state is known, but cannot be saved", "job", id, "error", unsaved)
		}
		l.unsaved[id] = r
		l.mu.Unlock()
	}
	if passing != nil {
		l.announce(passing)
	}
	l.publish(r, visible)
	return r, nil
}

// publish runs under the id's lock, so that changes are told in order.
func (l *ledger) publish(r *record, tell bool) {
	l.mu.Lock()
	if l.unlist(r.ID); !r.State.Final() {
		l.live[r.ID] = r.light()
		l.counts[r.Manager]++
	}
	l.mu.Unlock()
	if tell {
		l.announce(r)
	}
	l.wake(r.ID)
}

// catchUp publishes what another process wrote. tellNew is whether to tell of a
// job that was not known to be live.
func (l *ledger) catchUp(r *record, tellNew bool) {
	l.mu.Lock()
	known := l.live[r.ID]
	l.mu.Unlock()
	switch {
	case known == nil:
		l.publish(r, tellNew)
	case known.Serial != r.Serial || known.Folder != r.Folder:
		l.publish(r, known.Revision != r.Revision)
	}
}

// refresh reads a record that another process may have changed.
func (l *ledger) refresh(id string, tellNew bool) (*record, error) {
	defer l.store.LockHere(id)()
	r, err := l.read(id)
	if err != nil {
		l.dropFor(id, err)
		return nil, err
	}
	l.catchUp(r, tellNew)
	return r, nil
}

// reload reads every job that is, or was, live.
func (l *ledger) reload(tellNew bool) {
	entries, err := l.store.Live()
	if err != nil {
		slog.Warn("the live jobs cannot be listed", "error", err)
	}
	for _, r := range l.liveRecords("") {
		_, _ = l.refresh(r.ID, false)
	}
	for _, entry := range entries {
		if l.cached(entry.ID) != nil {
			continue
		}
		// A damaged record is reported to whoever asks for it.
		if r, err := l.refresh(entry.ID, tellNew); err == nil && r.State.Final() {
			l.reindex(r.ID)
		}
	}
}

// reindex files a job by what its record says, after a crash or a restore.
func (l *ledger) reindex(id string) {
	if unlock, err := l.store.Lock(id); err == nil {
		defer unlock()
		if r, err := l.readDisk(id); err == nil {
			_ = l.store.Index(r.entry())
		}
	}
}

// dropFor stops watching a job whose record cannot be read, unless the cause may pass, as with a file server's.
func (l *ledger) dropFor(id string, cause error) {
	if _, mayPass := errors.AsType[*fs.PathError](cause); !mayPass {
		l.drop(id)
	}
}

func (l *ledger) drop(id string) {
	l.mu.Lock()
	wasLive := l.unlist(id)
	l.mu.Unlock()
	if wasLive {
		l.wake(id)
	}
}

// unlist runs under the mutex.
func (l *ledger) unlist(id string) (wasLive bool) {
	r := l.live[id]
	if r != nil {
		delete(l.live, id)
		l.counts[r.Manager]--
	}
	return r != nil
}

// forget lets go of what could not be saved about a job whose record is gone.
func (l *ledger) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.unsaved, id)
}

func (l *ledger) cached(id string) *record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.live[id]
}

// peek is read for callers that do not need the launch, and that watch for changes.
func (l *ledger) peek(id string) (*record, error) {
	if r := l.cached(id); r != nil {
		return r, nil
	}
	return l.read(id)
}

// latest is peek for a job that is known already.
func (l *ledger) latest(job *record) (*record, error) {
	r, err := l.peek(job.ID)
	if err == nil && !r.is(job) {
		return nil, noSuchJob(job.ID)
	}
	return r, err
}

// liveRecords returns the live jobs of one manager, or of all.
func (l *ledger) liveRecords(manager string) []*record {
	l.mu.Lock()
	defer l.mu.Unlock()
	var records []*record
	for _, r := range l.live {
		if manager == "" || r.Manager == manager {
			records = append(records, r)
		}
	}
	return records
}

func (l *ledger) anyLive(manager string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[manager] > 0
}

// watch returns a channel that receives when the job may have changed.
func (l *ledger) watch(id string) (changed <-chan struct{}, stop func()) {
	channel := make(chan struct{}, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watchers[id] = append(l.watchers[id], channel)
	return channel, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.watchers[id] = slices.DeleteFunc(l.watchers[id], func(other chan struct{}) bool { return other == channel })
		if len(l.watchers[id]) == 0 {
			delete(l.watchers, id)
		}
	}
}

func (l *ledger) wake(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, channel := range l.watchers[id] {
		nudge(channel)
	}
}

// nudge signals on a channel with room for one, unless a signal is already waiting.
func nudge(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
