//go:build unix

package sharedlogin

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sshlink"
)

func TestProcessesThatStartTogetherMakeOneLogin(t *testing.T) {
	m := newMachine(t)
	m.wantsPassword.Store(true)
	var opening sync.WaitGroup
	for range 12 {
		u := m.user()
		opening.Go(func() {
			login, err := u.Open(t.Context(), answers(password))
			assert.NoError(t, err)
			assert.True(t, login.Prompted)
		})
	}
	opening.Wait()
	assert.EqualValues(t, 1, m.dials.Load())
	assert.EqualValues(t, 1, m.holders.Load())
}

func TestRoutesShareALoginIfTheyLeadToOneAccount(t *testing.T) {
	m := newMachine(t)
	for _, step := range []struct {
		host   string
		logins int
	}{{"ada@forge", 1}, {"ada@forge:22", 1}, {"bob@forge", 2}, {"ada@forge:2222", 3}, {"gw,ada@forge", 4}} {
		u := m.process().NewUser(Route{Host: step.host, ConfigFile: "none"})
		defer u.Close()
		_, err := u.Open(t.Context(), mute)
		require.NoError(t, err)
		assert.Equal(t, step.logins, m.openLinks(), step.host)
	}
}

func TestHowLongALoginOutlastsItsLastUser(t *testing.T) {
	for name, test := range map[string]struct {
		prompts bool
		want    Want
		kept    time.Duration
	}{
		"with a key":             {false, mute, 0},
		"with an answer":         {true, answers(password), defaultKeep},
		"with a key, kept":       {false, keptFor(time.Hour, mute), time.Hour},
		"with an answer, unkept": {true, keptFor(0, answers(password)), 0},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.wantsPassword.Store(test.prompts)
			first, _ := m.open(test.want)
			second, login := m.open(test.want)
			first.Close()
			require.NoError(t, login.Err())
			assert.Zero(t, m.process().Status(forge).Until)

			before := time.Now()
			second.Close()
			status := m.process().Status(forge)
			if test.kept == 0 {
				assert.Nil(t, status)
				assert.Zero(t, m.openLinks())
				assert.Empty(t, m.process().cards())
				return
			}
			require.NotNil(t, status)
			assert.Zero(t, status.Processes)
			assert.WithinRange(t, status.Until, before.Add(test.kept), time.Now().Add(test.kept))
		})
	}
}

func TestAKeptLoginEndsByItself(t *testing.T) {
	t.Run("when its time is up, by the latest keepLogin", func(t *testing.T) {
		m := newMachine(t)
		first, _ := m.open(keptFor(time.Hour, mute))
		first.Close()
		second, _ := m.open(keptFor(50*time.Millisecond, mute))
		kill(second)
		until(t, "the holder's end", func() bool { return m.holders.Load() == 0 })
		assert.Zero(t, m.openLinks())
		assert.EqualValues(t, 1, m.dials.Load())
	})
	t.Run("when its link dies", func(t *testing.T) {
		m := newMachine(t)
		u, _ := m.open(keptFor(time.Hour, mute))
		u.Close()
		require.Equal(t, 1, m.cut())
		until(t, "the holder's end", func() bool { return m.holders.Load() == 0 })
	})
	t.Run("when nobody could find it", func(t *testing.T) {
		m := newMachine(t)
		u, _ := m.open(keptFor(time.Hour, mute))
		u.Close()
		require.NoError(t, os.Rename(m.folder, m.folder+".gone"))
		until(t, "the holder's end", func() bool { return m.holders.Load() == 0 })
	})
}

// question is a prompt that a process has been given.
type question struct {
	ctx    context.Context
	answer chan<- string
}

// openLater has a new process want the login. Its prompts come on asked, and the outcome on opened.
func (m *machine) openLater() (u *User, asked <-chan question, opened <-chan error) {
	u = m.user()
	questions, outcome := make(chan question, 1), make(chan error, 1)
	go func() {
		_, err := u.Open(m.t.Context(), Want{Ask: func(ctx context.Context, _ sshlink.Prompt) (string, error) {
			answer := make(chan string, 1)
			questions <- question{ctx, answer}
			select {
			case text := <-answer:
				return text, nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		}})
		outcome <- err
	}()
	return u, questions, outcome
}

func TestOnlyTheFirstIsAskedAndItsDeathPassesTheQuestionOn(t *testing.T) {
	m := newMachine(t)
	m.wantsPassword.Store(true)
	first, askedFirst, _ := m.openLater()
	unanswered := <-askedFirst
	next, askedSecond, second := m.openLater()
	until(t, "the second to attach", func() bool {
		next.mu.Lock()
		defer next.mu.Unlock()
		return next.holder != nil
	})
	assert.Empty(t, askedSecond)

	kill(first)
	<-unanswered.ctx.Done()
	(<-askedSecond).answer <- password
	require.NoError(t, <-second)
	assert.Equal(t, 1, m.openLinks())
}

func TestAProcessThatCannotPromptUsesTheLoginOfAnother(t *testing.T) {
	m := newMachine(t)
	m.wantsPassword.Store(true)
	adapter := m.user()
	_, err := adapter.Open(t.Context(), mute)
	assertKind(t, err, fault.Auth, "no answer was given")

	editor, _ := m.open(inPassing(answers(password)))
	editor.Close()
	_, err = adapter.Open(t.Context(), mute)
	assert.NoError(t, err)
}

func TestALoginThatNobodyWaitsForIsGivenUp(t *testing.T) {
	m := newMachine(t)
	m.wantsPassword.Store(true)
	u, asked, opened := m.openLater()
	unanswered := <-asked
	u.Close()
	<-unanswered.ctx.Done()
	require.Error(t, <-opened)
	until(t, "the holder's end", func() bool { return m.holders.Load() == 0 })
	assert.EqualValues(t, 1, m.dials.Load())
}

func TestAfterALostLinkOneRefusalStandsForAll(t *testing.T) {
	m := newMachine(t)
	m.wantsPassword.Store(true)
	first, _ := m.open(answers(password))
	second, login := m.open(mute)
	m.cut()
	<-login.Done()
	assert.True(t, fault.Is(login.Err(), fault.Unreachable))

	_, err := first.Open(t.Context(), inPassing(answers("wrong")))
	assertKind(t, err, fault.Auth, "refused the password")
	_, err = second.Open(t.Context(), inPassing(answers(password)))
	assertKind(t, err, fault.Auth, "refused the password")
	assert.EqualValues(t, 2, m.dials.Load())

	_, err = second.Open(t.Context(), answers(password))
	require.NoError(t, err)
	_, err = first.Open(t.Context(), inPassing(mute))
	require.NoError(t, err)
	assert.EqualValues(t, 3, m.dials.Load())
}

func TestAfterALogoutNobodyLogsInUnasked(t *testing.T) {
	m := newMachine(t)
	idle := m.user()
	editor, login := m.open(keptFor(time.Hour, mute))
	require.NoError(t, m.process().LogOut(t.Context(), forge))
	assert.Zero(t, m.openLinks())
	assert.Nil(t, m.process().Status(forge))
	<-login.Done()
	assertKind(t, login.Err(), fault.Auth, "you have logged out of forge")
	for _, u := range []*User{editor, idle} {
		_, err := u.Open(t.Context(), inPassing(mute))
		assertKind(t, err, fault.Auth, "you are not logged in to forge")
	}
	assert.EqualValues(t, 1, m.dials.Load())

	// A command that is given later does log in, and the others may then join it.
	m.open(inPassing(mute))
	_, err := editor.Open(t.Context(), inPassing(mute))
	require.NoError(t, err)
	m.cut()
	_, err = idle.Open(t.Context(), inPassing(mute))
	require.NoError(t, err)
	assert.EqualValues(t, 3, m.dials.Load())
}

func TestAShortLoginEndsALogoutForThoseWhoNeedNoAnswer(t *testing.T) {
	m := newMachine(t)
	editor, login := m.open(mute)
	for range 2 {
		require.NoError(t, m.process().LogOut(t.Context(), forge))
		<-login.Done()
		assert.False(t, editor.MayResume())
		command, _ := m.open(mute)
		command.Close()
		require.True(t, editor.MayResume())

		var err error
		login, err = editor.Open(t.Context(), inPassing(mute))
		require.NoError(t, err)
	}
}

func TestALogoutWithdrawsAPrompt(t *testing.T) {
	m := newMachine(t)
	m.wantsPassword.Store(true)
	_, asked, opened := m.openLater()
	unanswered := <-asked
	require.NoError(t, m.process().LogOut(t.Context(), forge))
	<-unanswered.ctx.Done()
	assertKind(t, <-opened, fault.Auth, "logged out")
}

func TestTheEndOfAHolderIsALostLink(t *testing.T) {
	m := newMachine(t)
	u, machine := m.openHost()
	m.endHolders()
	_, err := machine.List(t.Context(), "/")
	assertKind(t, err, fault.Unreachable, "the process that held the login has ended")

	login, err := u.Open(t.Context(), inPassing(mute))
	require.NoError(t, err)
	assert.NoError(t, login.Err())
}

// rewriteCard changes the card of the only holder.
func (m *machine) rewriteCard(edit func(*card)) {
	cards := m.process().cards()
	require.Len(m.t, cards, 1)
	edit(&cards[0])
	require.NoError(m.t, cards[0].write())
}

func TestAnotherVersionConnectsSeparatelyButLogsOutAll(t *testing.T) {
	m := newMachine(t)
	_, old := m.open(mute)
	m.rewriteCard(func(c *card) { c.Protocol = "0-older" })
	assert.NotNil(t, m.process().Status(forge))
	m.open(mute)
	require.Equal(t, 2, m.openLinks())

	require.NoError(t, m.process().LogOut(t.Context(), forge))
	assert.Zero(t, m.openLinks())
	<-old.Done()
	assertKind(t, old.Err(), fault.Auth, "logged out")
}

func TestOnlyTheUsersOwnCardAndHolderAreTrusted(t *testing.T) {
	for name, spoil := range map[string]func(*machine){
		"a card that others can write": func(m *machine) {
			require.NoError(m.t, os.Chmod(m.process().cards()[0].file, 0o666))
		},
		"another listener": func(m *machine) { m.rewriteCard(func(c *card) { c.Key[0]++ }) },
		"no token":         func(m *machine) { m.rewriteCard(func(c *card) { c.Token = "guessed" }) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.open(mute)
			spoil(m)
			assert.Nil(t, m.process().Status(forge))
			m.open(mute)
			assert.Equal(t, 2, m.openLinks())
		})
	}
}

func TestOnlyThisMachinesStaleCardsAreRemoved(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, os.Mkdir(m.folder, 0o700))
	here, _ := os.Hostname()
	for _, machine := range []string{here, "another login node"} {
		stale := card{Machine: machine, Key: make([]byte, 32), Address: "/tmp/slipway-that-is-gone/login"}
		stale.file = filepath.Join(m.folder, machine+cardSuffix)
		require.NoError(t, stale.write())
	}
	assert.Nil(t, m.process().Status(forge))
	cards := m.process().cards()
	require.Len(t, cards, 1)
	assert.Equal(t, "another login node", cards[0].Machine)
}

func TestAProcessLogsInAloneWhereNoHolderCanBeHad(t *testing.T) {
	for name, spoil := range map[string]func(*Logins){
		"the folder cannot be made": func(l *Logins) { l.Folder = "/dev/null/logins" },
		"the program is gone":       func(l *Logins) { l.Start = Command("/no/such/slipway") },
		"the program is another":    func(l *Logins) { l.Start = Command("true") },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.wantsPassword.Store(true)
			logins := m.process()
			spoil(logins)
			u := logins.NewUser(forge)
			login, err := u.Open(t.Context(), answers(password))
			require.NoError(t, err)
			assert.True(t, login.Prompted)
			u.Close()
			assert.Zero(t, m.openLinks())
		})
	}
}

func TestAHolderThatDiesAsItStartsIsStartedAgain(t *testing.T) {
	m := newMachine(t)
	logins := m.process()
	logins.Start = func(*os.File, *os.File) error {
		logins.Start = m.start
		return nil
	}
	u := logins.NewUser(forge)
	defer u.Close()
	_, err := u.Open(t.Context(), mute)
	require.NoError(t, err)
	assert.NotNil(t, m.process().Status(forge))
}

func TestAHolderWaitsForItsStarterButNotForTheEndOfItsInput(t *testing.T) {
	m := newMachine(t)
	h, err := newHolder(orders{Folder: t.TempDir()}, m.dial, nil)
	require.NoError(t, err)
	m.running.Go(func() { h.run(t.Context()) })
	for _, isStarter := range []bool{false, true} {
		a, err := h.card.attach(t.Context(), "forge", isStarter)
		require.NoError(t, err)
		a.leave()
		assert.Equal(t, isStarter, h.isEnding())
	}
}

func TestTheEndOfAKeptLoginIsNoLogoutForOtherManagers(t *testing.T) {
	m := newMachine(t)
	idle := m.user()
	removed, _ := m.open(keptFor(time.Hour, mute))
	removed.Close()
	require.NoError(t, m.process().End(t.Context(), forge))
	assert.Zero(t, m.openLinks())
	_, err := idle.Open(t.Context(), inPassing(mute))
	assert.NoError(t, err)
}
