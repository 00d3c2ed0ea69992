package records

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// process is a Store as one Slipway process has it, with what that has told its listener.
type process struct {
	*Store
	t    *testing.T
	news chan string
}

func open(t *testing.T, folder string) process {
	p := process{t: t, news: make(chan string, 1000)}
	disk := store.New(folder)
	p.Store = New(disk, Listener{
		Changed:   func(r *Record) { p.news <- fmt.Sprint(r.ID, " ", r.State, " ", r.Revision) },
		Forgotten: func(id string) { p.news <- id + " forgotten" },
	})
	p.Follow()
	t.Cleanup(disk.Close)
	t.Cleanup(p.Close)
	return p
}

// told returns the news since its last call, once the process has looked for that of others.
func (p process) told() (all []string) {
	time.Sleep(followInterval)
	synctest.Wait()
	for len(p.news) > 0 {
		all = append(all, <-p.news)
	}
	return all
}

func (p process) create(id string, state lifecycle.State) *Record {
	r := &Record{ID: id, Manager: "hpc", Submitted: Now(), Launch: []byte(`{"program":"solver"}`)}
	r.State = state
	existing, err := p.Create(r)
	require.NoError(p.t, err)
	require.Nil(p.t, existing)
	return r
}

func (p process) update(job *Record, change func(*Record)) *Record {
	r, err := p.Update(job, change)
	require.NoError(p.t, err)
	return r
}

func (p process) read(job *Record) *Record {
	r, err := p.Read(job.ID)
	require.NoError(p.t, err)
	return r
}

func enter(state lifecycle.State) func(*Record) { return func(r *Record) { r.State = state } }

func TestOnlyChangesThatClientsCanSeeAreTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := open(t, t.TempDir())
		r := p.create("a", lifecycle.Queued)
		p.update(r, func(*Record) {})
		p.update(r, func(r *Record) { r.Superseded = true })
		assert.Equal(t, []string{"a queued 1"}, p.told())
		assert.Equal(t, 2, p.read(r).Serial)
		assert.Equal(t, r.Launch, p.read(r).Launch, "an amendment keeps the launch")

		p.update(r, func(r *Record) { r.State, r.Started = lifecycle.Completed, Now() })
		assert.Equal(t, []string{"a running 2", "a completed 3"}, p.told(), "a quick job's start is told too")
		assert.Zero(t, p.CountLive("hpc"))
	})
}

func TestProcessesHearOfEachOthersChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		one, other := open(t, folder), open(t, folder)
		r := one.create("a", lifecycle.Queued)
		assert.Equal(t, []string{"a queued 1"}, other.told())
		assert.True(t, other.AnySent("hpc"))

		changed, stop := other.Watch("a")
		defer stop()
		one.MarkAllStale("hpc")
		<-changed
		latest, err := other.Latest(r)
		require.NoError(t, err)
		assert.True(t, latest.Stale)

		require.NoError(t, one.Erase(r, false))
		assert.Equal(t, []string{"a queued 2", "a forgotten"}, other.told())
		assert.Empty(t, other.Live(""))
	})
}

func TestAProcessThatMissedChangesReadsAllLiveJobsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		one, other := open(t, folder), open(t, folder)
		r := one.create("a", lifecycle.Queued)
		other.told()
		one.update(r, enter(lifecycle.Failed))
		one.create("b", lifecycle.Queued)
		require.NoError(t, os.Remove(filepath.Join(folder, "changes")))
		assert.Equal(t, []string{"a failed 2", "b queued 1"}, other.told())
	})
}

func TestNoUpdateOfTwoProcessesIsLost(t *testing.T) {
	folder := t.TempDir()
	one, other := open(t, folder), open(t, folder)
	r := one.create("a", lifecycle.Queued)
	var updating sync.WaitGroup
	for _, p := range []process{one, one, other, other} {
		updating.Go(func() {
			for range 25 {
				_, err := p.Update(r, func(r *Record) { r.Attempts++ })
				assert.NoError(t, err)
			}
		})
	}
	updating.Wait()
	assert.Equal(t, 100, one.read(r).Attempts)
}

func TestWhatTheDiskRefusesIsStillKnownAndSavedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		p, other := open(t, folder), open(t, folder)
		r := p.create("a", lifecycle.Queued)
		// A full disk refuses new files, and the first that a change needs is a lock. Modes would not stop root.
		locks := filepath.Join(folder, "locks")
		require.NoError(t, os.RemoveAll(locks))

		p.update(r, enter(lifecycle.Running))
		assert.Equal(t, []string{"a queued 1", "a running 2"}, p.told())
		assert.Equal(t, lifecycle.Running, p.read(r).State)
		assert.Equal(t, lifecycle.Queued, other.read(r).State)
		_, err := p.Create(&Record{ID: "b"})
		require.Error(t, err, "a job that cannot be put on record is not taken")

		require.NoError(t, os.Mkdir(locks, 0o700))
		p.Follow()
		time.Sleep(2 * time.Second)
		assert.Equal(t, lifecycle.Running, other.read(r).State)
	})
}

func TestAChangeStaysUnsavedWhenTheDiskRefusesTheNextToo(t *testing.T) {
	folder := t.TempDir()
	p := open(t, folder)
	r := p.create("a", lifecycle.Submitting)
	locks := filepath.Join(folder, "locks")
	require.NoError(t, os.RemoveAll(locks))
	cancelled := p.update(r, func(r *Record) { r.SetCancelling(NoTask) })
	p.update(r, func(r *Record) { r.Reason = "later" })
	require.Error(t, p.SaveError(cancelled))

	require.NoError(t, os.Mkdir(locks, 0o700))
	assert.NoError(t, p.SaveError(p.update(r, enter(lifecycle.Queued))))
}

func TestAnEndOnDiskReplacesWhatTheDiskHasRefused(t *testing.T) {
	for _, refused := range [][]lifecycle.State{{lifecycle.Running}, {lifecycle.Held, lifecycle.Running}} {
		folder := t.TempDir()
		p, other := open(t, folder), open(t, folder)
		r := p.create("a", lifecycle.Queued)
		locks := filepath.Join(folder, "locks")
		require.NoError(t, os.RemoveAll(locks))
		for _, state := range refused {
			p.update(r, enter(state))
		}
		require.NoError(t, os.Mkdir(locks, 0o700))
		other.update(r, enter(lifecycle.Completed))

		_, err := p.Refresh("a")
		require.NoError(t, err)
		known, err := p.Peek("a")
		require.NoError(t, err)
		assert.Equal(t, lifecycle.Completed, known.State, refused)
	}
}

func TestABadRecordHarmsNoOther(t *testing.T) {
	p := open(t, t.TempDir())
	p.create("good", lifecycle.Queued)
	for text, kind := range map[string]fault.Kind{
		``: fault.Invalid,
		`{"format":1,"id":"other","state":"queued"}`: fault.Invalid,
		`{"format":1,"id":"bad","state":"dancing"}`:  fault.Invalid,
		`{"format":2,"id":["bad"]}`:                  fault.Invalid,
		`{"format":3,"id":"bad","state":"dancing"}`:  fault.Invalid,
		`{"format":4,"id":"bad","state":"queued"}`:   fault.Invalid,
		`{"format":5,"id":["bad"]}`:                  fault.Unsupported,
		`{"format":5,"id":"bad","state":"queued"}`:   fault.Unsupported,
	} {
		require.NoError(t, os.RemoveAll(p.disk.Path("bad")))
		r := p.create("bad", lifecycle.Queued)
		require.NoError(t, os.WriteFile(p.disk.Path("bad"), []byte(text), 0o600))
		_, err := p.Update(r, enter(lifecycle.Running))
		assert.True(t, fault.Is(err, kind), "%s: %v", text, err)
		assert.Equal(t, kind == fault.Invalid, errors.Is(err, ErrDamaged), text)
		assert.Equal(t, 1, p.CountLive("hpc"), text)
	}
	live, err := p.ReadLive()
	require.NoError(t, err)
	assert.Len(t, live, 1)
	_, err = p.Read("../records/good")
	assert.True(t, fault.Is(err, fault.NotFound))
}

func TestAJobStaysLiveWhileItsRecordCannotBeOpened(t *testing.T) {
	p := open(t, t.TempDir())
	p.create("a", lifecycle.Queued)
	require.NoError(t, os.Remove(p.disk.Path("a")))
	require.NoError(t, os.Mkdir(p.disk.Path("a"), 0o700))
	_, err := p.Refresh("a")
	require.Error(t, err)
	assert.NotNil(t, p.LiveRecord("a"))
}

func TestARestoredRecordJoinsTheIndex(t *testing.T) {
	folder := t.TempDir()
	open(t, folder).create("a", lifecycle.Queued)
	require.NoError(t, os.RemoveAll(filepath.Join(folder, "live")))
	p := open(t, folder)
	entries, err := p.Entries()
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.True(t, entries[0].Live)
	assert.Equal(t, 1, p.CountLive("hpc"))
}

func TestAForgottenJobsIDIsAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := open(t, t.TempDir())
		first := p.create("a", lifecycle.Queued)
		require.NoError(t, p.Erase(first, false))
		p.told()
		p.create("a", lifecycle.Held)

		_, errUpdate := p.Update(first, enter(lifecycle.Failed))
		_, errLatest := p.Latest(first)
		for _, err := range []error{errUpdate, errLatest, p.Erase(first, true)} {
			assert.True(t, fault.Is(err, fault.NotFound), err)
		}
		assert.Equal(t, lifecycle.Held, p.read(first).State)
	})
}

func TestASenderAndACancellerCountOnlyWhileTheirProcessLives(t *testing.T) {
	folder := t.TempDir()
	one, other := open(t, folder), open(t, folder)
	owner, err := one.Owner()
	require.NoError(t, err)
	r := one.update(one.create("a", lifecycle.Submitting), func(r *Record) {
		r.Owner = owner
		r.OweCancel(NoTask, one.Canceller())
	})
	assert.False(t, other.Interrupted(r))
	assert.Empty(t, other.OwedCancels(r))

	one.disk.Close()
	assert.Equal(t, lifecycle.Interrupted, other.Explain(r, r.Job()).Reason)
	assert.Equal(t, []int{NoTask}, other.OwedCancels(r))

	one.update(r, func(r *Record) { r.Accept("7", lifecycle.Queued) })
	assert.False(t, other.Interrupted(r), "the sender finished before it exited")
}

func TestExitStatus(t *testing.T) {
	for want, end := range map[int]lifecycle.Status{
		0:   {State: lifecycle.Completed},
		3:   {State: lifecycle.Failed, ExitCode: new(3)},
		124: {State: lifecycle.Failed, Reason: lifecycle.Timeout, Signal: "TERM"},
		125: {State: lifecycle.Cancelled, ExitCode: new(0)},
		137: {State: lifecycle.Failed, Signal: "KILL"},
	} {
		assert.Equal(t, want, exitStatus(&end), end)
	}
}
