//go:build linux

package ssh

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestSSHWithdrawsThePromptOfACancelledStart(t *testing.T) {
	l := remotetest.OverSSH(t, twoFactors)
	late := make(chan struct{})
	l.Answers(func(st.Prompt) string { <-late; return "too late" })
	start := l.Send("manager/start", M{"name": "forge"})
	st.Notified(l.Client, "auth/prompt", func(st.Prompt) bool { return true })
	l.Notify("$/cancelRequest", M{"id": start})
	assert.Equal(t, -32800, l.Reply(start).Error.Code)
	st.Notified(l.Client, "$/cancelRequest", func(withdrawn struct{ ID int }) bool { return withdrawn.ID == 1 })
	untilManager(l, func(m managerState) bool { return m.State == "stopped" })
	st.Until(t, "the holder's end", func() bool { return len(l.Holders()) == 0 })

	close(late)
	l.Answers(rightAnswer)
	l.Do("manager/start", M{"name": "forge"})
	assert.Zero(t, l.Chain.FailedLogins())
}
