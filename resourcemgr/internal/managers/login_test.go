package managers

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/sharedlogin"
	"slipway/resourcemgr/internal/sshlink"
)

// With a cancelled context and a free turn, select takes either, so the test asks many times.
func TestAnOvertakenStartLeavesTheLinkOfItsSuccessor(t *testing.T) {
	l := newLogin(openHosts{}, &sharedlogin.Logins{Dial: openHosts{}.Dial})
	link, err := l.logIn(t.Context(), remote2, OnRequest, nil)
	require.NoError(t, err)

	overtaken, cancel := context.WithCancel(t.Context())
	cancel()
	for range 50 {
		_, err := l.logIn(overtaken, remote1, OnRequest, nil)
		require.ErrorIs(t, err, context.Canceled)
	}
	assert.NoError(t, link.Err())
}

func TestAKeptLoginThatHasDiedUnnoticedIsMadeAgain(t *testing.T) {
	l := newLogin(openHosts{}, &sharedlogin.Logins{Dial: openHosts{}.Dial})
	first, err := l.reach(t.Context(), remote1, OnRequest, nil)
	require.NoError(t, err)
	first.link.(*bareLink).frozen = true

	second, err := l.reach(t.Context(), remote1, OnRequest, nil)
	require.NoError(t, err)
	assert.Error(t, first.link.Err())
	assert.NoError(t, second.link.Err())
}

// openHosts lets every login in.
type openHosts struct{ Hosts }

func (openHosts) Dial(context.Context, *sshlink.Dialer) (Link, error) { return &bareLink{}, nil }

type bareLink struct {
	Link
	err error
	// frozen has it die at its next use.
	frozen bool
}

func (l *bareLink) Host(context.Context, string, string) (host.Host, error) {
	if l.frozen {
		l.Close()
	}
	return nil, l.err
}

func (l *bareLink) Err() error { return l.err }
func (l *bareLink) Close()     { l.err = errDown }
