package store

import (
	"os"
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
				data, _ := s.Read("a")
				count, _ := strconv.Atoi(string(data))
				assert.NoError(t, s.Write(nil, entry, []byte(strconv.Itoa(count+1))))
				unlock()
			}
		})
	}
	writers.Wait()
	data, _ := New(root).Read("a")
	require.Equal(t, "40", string(data))
}

func TestATornAmendmentCostsOnlyItself(t *testing.T) {
	s, entry := New(t.TempDir()), Entry{ID: "a", Submitted: time.UnixMicro(1), Live: true}
	require.NoError(t, s.prepare())
	for _, step := range [][2]string{{`{"n":1}`, `{"n":1}`}, {`{"n":`, `{"n":1}`}, {`{"n":3}`, `{"n":3}`}} {
		require.True(t, s.Amend(entry, []byte(step[0])))
		line, err := s.Amendment(entry)
		require.NoError(t, err)
		require.Equal(t, step[1], string(line))
	}
	for room := maxAmendments; s.Amend(entry, []byte(`{"n":4}`)); room -= 8 {
		require.Positive(t, room)
	}
	require.NoError(t, s.Write(&entry, entry, []byte("{}")))
	line, err := s.Amendment(entry)
	require.NoError(t, err)
	require.Nil(t, line)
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
