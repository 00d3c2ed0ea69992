package remote

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

// newPool returns a pool with idle shells that lead nowhere.
func newPool(limit, shells int) *pool {
	p := &pool{limit: limit, sessions: shells}
	for range shells {
		w := &worker{channel: &channel{}}
		w.closing.Do(func() {})
		p.shells = append(p.shells, w)
	}
	return p
}

func (p *pool) ask(purpose use) *claim {
	c := &claim{use: purpose}
	p.claims = append(p.claims, c)
	p.settle("forge")
	return c
}

func (p *pool) finish(c *claim) {
	c.shell.users--
	p.settle("forge")
}

// closeDropped has the server end the sessions of the shells that were dropped.
func (p *pool) closeDropped() {
	p.sessions = len(p.shells) + p.allPrivate()
	p.settle("forge")
}

func TestCommandsGetShellsInTheirOrderAndLeaveOneForFiles(t *testing.T) {
	p := newPool(2, 2)
	first, second, third := p.ask(forCommand), p.ask(forCommand), p.ask(forCommand)
	require.True(t, first.settled)
	assert.False(t, second.settled)
	assert.True(t, p.ask(forFiles).settled)

	p.finish(first)
	assert.True(t, second.settled)
	assert.False(t, third.settled)
}

func TestFileRequestsDoNotKeepTheOnlyShell(t *testing.T) {
	p := newPool(1, 1)
	first, second := p.ask(forFiles), p.ask(forFiles)
	require.True(t, second.settled, "it need not wait for the first one's reply")
	command, third := p.ask(forCommand), p.ask(forFiles)
	assert.False(t, third.settled)

	p.finish(first)
	p.finish(second)
	require.True(t, command.settled)
	p.finish(command)
	assert.True(t, third.settled)
}

func TestAStreamTakesThePlaceOfAnIdleShellBeforeLaterCommands(t *testing.T) {
	p := newPool(2, 2)
	files, command := p.ask(forFiles), p.ask(forCommand)
	stream, later := p.ask(forStream), p.ask(forCommand)
	p.finish(command)
	p.closeDropped()
	assert.True(t, stream.settled)
	assert.False(t, later.settled)
	p.finish(files)
	assert.True(t, later.settled)
}

func TestBuildsKeepNeitherANewProcessNorFilesWaiting(t *testing.T) {
	p := newPool(maxSessions, warmShells)
	running := 0
	for range 12 {
		c := p.ask(forStream)
		p.closeDropped()
		if c.settled {
			running++
		}
	}
	assert.Equal(t, 7, running)
	profile := p.ask(forProfile)
	p.closeDropped()
	assert.True(t, profile.settled)
	assert.True(t, p.ask(forCommand).settled)
	assert.True(t, p.ask(forFiles).settled)
	assert.Equal(t, maxSessions, p.sessions)
}

func TestOnlyConversationsMakeAnotherOneTooMany(t *testing.T) {
	for limit, most := range map[int]int{10: 6, 6: 3, 2: 1, 1: 0} {
		p := newPool(limit, 0)
		for range most {
			c := p.ask(forConversation)
			require.True(t, c.settled && c.refusal == nil, limit)
		}
		assert.True(t, fault.Is(p.ask(forConversation).refusal, fault.Limit), limit)
		assert.True(t, p.ask(forStream).settled, "a sync still runs with %d sessions", limit)
	}

	p := newPool(maxSessions, 0)
	for range 7 {
		p.ask(forProfile)
	}
	assert.False(t, p.ask(forConversation).settled, "it waits for processes that are starting")
}

func TestInboxesLeaveShellsForCommands(t *testing.T) {
	p := newPool(maxSessions, 0)
	waits := 0
	for p.beginFolderWait() {
		waits++
	}
	assert.Equal(t, maxShells-3, waits)
}
