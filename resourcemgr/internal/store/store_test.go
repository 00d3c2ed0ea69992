package store

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLocksExcludeOtherStores(t *testing.T) {
	root, entry := t.TempDir(), Entry{ID: "a", Submitted: time.UnixMicro(1), Live: true}
	var writers sync.WaitGroup
	for range 4 {
		s := New(root)
		writers.Go(func() {
			for range 10 {
				unlock, err := s.Lock("a")
				assert.NoError(t, err)
				data, _, _ := s.Read("a")
				count, _ := strconv.Atoi(string(data))
				assert.NoError(t, s.Write(nil, entry, []byte(strconv.Itoa(count+1))))
				unlock()
			}
		})
	}
	writers.Wait()
	data, _, _ := New(root).Read("a")
	require.Equal(t, "40", string(data))
}

func TestATornAmendmentCostsOnlyItself(t *testing.T) {
	s, entry := New(t.TempDir()), Entry{ID: "a", Submitted: time.UnixMicro(1), Live: true}
	require.NoError(t, s.prepare())
	for _, step := range [][2]string{{`{"n":1}`, `{"n":1}`}, {`{"n":`, `{"n":1}`}, {`{"n":3}`, `{"n":3}`}} {
		require.True(t, s.Amend(entry, []byte(step[0])))
		require.Equal(t, step[1], string(amendments(t, s, entry, 0)[0].Line))
	}
	for room := maxAmendments; s.Amend(entry, []byte(`{"n":4}`)); room -= 8 {
		require.Positive(t, room)
	}
	require.NoError(t, s.Write(&entry, entry, []byte("{}")))
	require.Empty(t, amendments(t, s, entry, 0))
}

func amendments(t *testing.T, s *Store, entry Entry, offset int64) []Amendment {
	lines, err := s.Amendments(entry, offset)
	require.NoError(t, err)
	return slices.Collect(lines)
}

func TestAmendmentsAreReadOnFromAnOffset(t *testing.T) {
	s, entry := New(t.TempDir()), Entry{ID: "a", Submitted: time.UnixMicro(1), Live: true}
	require.NoError(t, s.prepare())
	require.True(t, s.Amend(entry, []byte("1")))
	offset := amendments(t, s, entry, 0)[0].End
	require.Empty(t, amendments(t, s, entry, offset))
	require.True(t, s.Amend(entry, []byte("22")) && s.Amend(entry, []byte("333")))
	require.Equal(t, []Amendment{{[]byte("333"), 9}, {[]byte("22"), 5}}, amendments(t, s, entry, offset))

	require.NoError(t, s.Write(&entry, entry, []byte("{}")))
	_, err := s.Amendments(entry, offset)
	require.ErrorIs(t, err, ErrCleared)
}

func TestAVersionTellsRecordsOfOneSizeAndTimeApart(t *testing.T) {
	s, entry := New(t.TempDir()), Entry{ID: "a", Submitted: time.UnixMicro(1), Live: true}
	require.NoError(t, s.prepare())
	write := func(text string) Version {
		require.NoError(t, s.Write(nil, entry, []byte(text+strings.Repeat(" ", 2*headSize))))
		require.NoError(t, os.Chtimes(s.Path("a"), entry.Submitted, entry.Submitted))
		_, read, err := s.Read("a")
		require.NoError(t, err)
		version, err := s.Version("a")
		require.NoError(t, err)
		require.Equal(t, read, version)
		return version
	}
	require.NotEqual(t, write(`{"serial":1}`), write(`{"serial":2}`))
}

func TestIDsThatDifferOnlyInCaseHaveDifferentFiles(t *testing.T) {
	s := New(t.TempDir())
	require.NotEqual(t, strings.ToLower(s.Path("Run")), strings.ToLower(s.Path("run")))
	require.Equal(t, "Run", idOf(fileName("Run")))
}

func TestAnOwnerLivesUntilItCloses(t *testing.T) {
	one := New(t.TempDir())
	other := New(one.root)
	owner, err := one.Owner()
	require.NoError(t, err)
	require.True(t, one.Alive(owner) && other.Alive(owner))
	one.Close()
	require.False(t, other.Alive(owner) || other.Alive(""))
}

func TestAFollowerKnowsWhenItHasMissedChanges(t *testing.T) {
	s := New(t.TempDir())
	follower := s.Follow()
	next := func() []any {
		ids, complete := follower.Next()
		return []any{strings.Join(ids, " "), complete}
	}
	require.NoError(t, os.WriteFile(s.path("changes"), []byte("1 a\n1 b\n1 a\n"), 0o600))
	s.announce("own")
	require.Equal(t, []any{"a b", true}, next())
	require.Equal(t, []any{"", true}, next())
	require.NoError(t, os.WriteFile(s.path("changes"), []byte("1 c\n1 unfinis"), 0o600))
	require.Equal(t, []any{"c", false}, next())
}

// prepared returns a store whose folders exist, as they do for a caller that holds a lock.
func prepared(t *testing.T) *Store {
	s := New(t.TempDir())
	require.NoError(t, s.prepare())
	return s
}

func TestTheIndexFollowsAJobFromLiveToRemoved(t *testing.T) {
	s := prepared(t)
	old := Entry{ID: "Old", Submitted: time.UnixMicro(1), Live: true}
	young := Entry{ID: "young.2", Submitted: time.UnixMicro(2), Live: true}
	require.NoError(t, s.Write(nil, old, []byte("{}")))
	require.NoError(t, s.Write(nil, young, []byte("{}")))
	s.Flush()
	ended := young
	ended.Live = false
	require.NoError(t, s.Write(&young, ended, []byte("{}")))
	require.NoError(t, os.WriteFile(s.Path("restored"), []byte("{}"), 0o600))

	live, err := s.Live()
	require.NoError(t, err)
	assert.Equal(t, []Entry{old}, live)
	all, err := s.All()
	require.NoError(t, err)
	assert.Equal(t, []Entry{{ID: "restored"}, ended, old}, all)

	require.NoError(t, s.Remove(old))
	live, err = s.Live()
	require.NoError(t, err)
	assert.Empty(t, live)
	assert.ErrorIs(t, s.Remove(old), fs.ErrNotExist)
}

func TestAFirstWriteThatFailsLeavesNothing(t *testing.T) {
	s := prepared(t)
	require.NoError(t, os.Mkdir(s.Path("a"), 0o700))
	err := s.Write(nil, Entry{ID: "a", Live: true}, []byte("{}"))
	require.ErrorContains(t, err, "cannot write "+s.Path("a"))
	live, err := s.Live()
	require.NoError(t, err)
	assert.Empty(t, live)
	assert.Empty(t, s.Leftovers(time.Now().Add(time.Hour)))
}

func TestARecordThatIsSetAsideIsKeptButNotListed(t *testing.T) {
	s := prepared(t)
	require.NoError(t, s.Write(nil, Entry{ID: "a"}, []byte("damaged")))
	path, err := s.SetAside("a")
	require.NoError(t, err)
	assert.FileExists(t, path)
	all, err := s.All()
	require.NoError(t, err)
	assert.Empty(t, all)
}

func TestLeftoversAreOldAndSurelySlipways(t *testing.T) {
	s := prepared(t)
	require.NoError(t, s.Write(nil, Entry{ID: "known"}, []byte("{}")))
	unfinished := s.path("records", temporaryPrefix+"x")
	require.NoError(t, os.WriteFile(unfinished, nil, 0o600))
	for id, name := range map[string]string{"known": "known.token", "Forgotten": "Forgotten.token", "users": "notes"} {
		require.NoError(t, os.MkdirAll(filepath.Join(s.Kept(id), name), 0o700))
	}
	assert.Equal(t, []string{unfinished, s.Kept("Forgotten")}, s.Leftovers(time.Now().Add(time.Hour)))
	assert.Empty(t, s.Leftovers(time.Now().Add(-time.Hour)))
}

func TestATurnExcludesOnlyItsOwnName(t *testing.T) {
	one := New(t.TempDir())
	other := New(one.root)
	unlock, err := one.Turn(t.Context(), "sync", "a test", func(string) {})
	require.NoError(t, err)
	unlockBuild, err := other.Turn(t.Context(), "build", "a test", func(string) {})
	require.NoError(t, err)
	defer unlockBuild()

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	_, err = other.Turn(ctx, "sync", "a test", func(string) {})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	unlock()
	unlock, err = other.Turn(t.Context(), "sync", "a test", func(string) {})
	require.NoError(t, err)
	unlock()
}

func TestEachStateFolderHasOneInstallationName(t *testing.T) {
	name := func(root string) string {
		name, err := New(root).Installation()
		require.NoError(t, err)
		return name
	}
	root := t.TempDir()
	first := name(root)
	assert.Equal(t, first, name(root))
	assert.NotEqual(t, first, name(t.TempDir()))
}

// Processes of different versions share a state folder, so they must agree on each name's lock.
func TestANameAlwaysHasTheSameLockFile(t *testing.T) {
	s := New(t.TempDir())
	unlock, err := s.Lock("123456789")
	require.NoError(t, err)
	defer unlock()
	// CRC-32's check value is 0xCBF43926, which is 38 modulo 64.
	assert.FileExists(t, s.path("locks", "38"))
}

func TestNothingIsWrittenUnderALostLease(t *testing.T) {
	s, entry := prepared(t), Entry{ID: "a", Live: true}
	require.NoError(t, os.Mkdir(s.path("leases"), 0o700))
	unlock, err := s.Lock("a")
	require.NoError(t, err)
	defer unlock()
	require.NoError(t, s.Write(nil, entry, []byte("{}")))
	require.NoError(t, os.RemoveAll(s.path("leases")))
	assert.False(t, s.Amend(entry, []byte("{}")))
	assert.ErrorContains(t, s.Write(&entry, entry, []byte("{}")), "another machine has taken over")
}

func TestAnEntryThatNeverGotItsRecordDoesNotDoubleTheNextJob(t *testing.T) {
	s := New(t.TempDir())
	unlock, err := s.Lock("a")
	require.NoError(t, err)
	defer unlock()
	require.NoError(t, s.Index(Entry{ID: "a", Submitted: time.UnixMicro(1), Live: true}))
	next := Entry{ID: "a", Submitted: time.UnixMicro(2), Live: true}
	require.NoError(t, s.Write(nil, next, []byte("{}")))

	live, err := s.Live()
	require.NoError(t, err)
	assert.Equal(t, []Entry{next}, live)
}
