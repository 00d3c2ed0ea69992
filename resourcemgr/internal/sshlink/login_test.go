package sshlink

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

func TestPassword(t *testing.T) {
	t.Parallel()
	for method, kind := range map[string]string{
		"keyboard-interactive,password": "challenge",
		"password,keyboard-interactive": "password",
	} {
		l := start(t, sshtest.Options{Gateways: 1, Password: password})
		l.prefer("Host forge\nPreferredAuthentications %s", method)
		link := l.logsIn(password)
		l.works(link)
		assert.Equal(t, 1, l.Logins())
		assert.Equal(t, kind, l.prompts[0].Kind)
		assert.False(t, l.prompts[0].Echo)
		assert.Contains(t, l.prompts[0].Message, l.User+"@forge")

		l.fails(fault.Auth, "^forge .* refused the password", wrong)
		assert.Equal(t, 1, l.FailedLogins(), "the other method is not tried")
	}
}

func TestOneTimeCode(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Code: code})
	l.logsIn(code)
	assert.Contains(t, l.prompts[0].Message, "Enter your one-time code.")
	l.fails(fault.Auth, "^forge .* refused", wrong)
	assert.Equal(t, 1, l.FailedLogins())

	l = start(t, sshtest.Options{Password: password, Code: code})
	l.logsIn(password, code)
	l.fails(fault.Auth, "^forge .* refused", password, wrong)
	l.fails(fault.Auth, "^forge .* refused the password", wrong)
	assert.Equal(t, 2, l.FailedLogins())
}

func TestNoAnswerIsNoAttempt(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Password: password})
	_, err := l.dialer.Dial(t.Context())
	isFault(t, err, fault.Auth, "^forge .* needs a password")
	assert.Len(t, l.prompts, 1, "a dismissed question is the last")
	l.dialer.Ask = nil
	l.fails(fault.Auth, "^forge .* needs a password")
	l.dialer.Ask = l.ask
	l.prefer("BatchMode yes")
	l.fails(fault.Auth, "BatchMode")
	assert.Zero(t, l.FailedLogins())
}

func TestSecretWithNoVerdictIsAFailedLogin(t *testing.T) {
	t.Parallel()
	for gateways := range 2 {
		l := start(t, sshtest.Options{Gateways: gateways, Password: password})
		l.whenAsked(func() { l.CutAfter(1) })
		l.fails(fault.Auth, "^forge .* neither accepted nor refused the password", wrong)

		l.dialer.verdictTimeoutInTests = tick
		l.whenAsked(l.Freeze)
		l.fails(fault.Auth, "^forge .* neither accepted nor refused the password", wrong)
	}
}

func TestBarredAccount(t *testing.T) {
	t.Parallel()
	for gateways := range 2 {
		l := startReal(t, sshtest.Options{Gateways: gateways})
		l.Bar("Your allocation has expired.")
		l.fails(fault.Auth, "^forge .*Your allocation has expired")
	}
}

func TestKeyTypesAndPassphrases(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Gateways: 1})
	for _, options := range []string{"-t ed25519", "-t ecdsa", "-t rsa -b 2048", "-t rsa -b 2048 -m PEM"} {
		require.NoError(t, os.Remove(l.Key))
		l.keygen("id", append(strings.Fields(options), "-N", passphrase)...)
		l.run("mv", l.Key+".pub", filepath.Join(l.Home, ".ssh/authorized_keys"))
		l.fails(fault.Auth, "gw1 .* passphrase of .* is wrong", wrong)
		l.fails(fault.Auth, "cannot log in to gw1", "")
		l.logsIn(passphrase)
		assert.Equal(t, "passphrase", l.prompts[0].Kind)
		l.logsIn()
	}
}

func TestNoPassphraseForAKeyThatTheServerRefuses(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Password: password})
	l.Configure("AuthenticationMethods any")
	require.NoError(t, os.Remove(l.Key))
	l.keygen("id", "-N", passphrase)
	l.logsIn(password)
}

func TestTokensInIdentityFile(t *testing.T) {
	l := start(t, sshtest.Options{})
	t.Setenv("HOME", l.path("my home"))
	t.Setenv("SITE", "site")
	write(t, l.path("my home/site/127.0.0.1-"+l.User), read(t, l.Key))
	write(t, l.Key, "not a key")
	l.fails(fault.Auth, "cannot use "+l.Key)
	l.prefer("IdentityFile ~/${SITE}/%%h-%%r")
	l.logsIn()
}

func (l *laptop) agent(keys ...string) (socket string) {
	sshtest.Need(l.t, "ssh-agent", "ssh-add")
	socket = l.path("agent")
	l.daemon(socket, "ssh-agent", "-D", "-a", socket)
	l.run("env", append([]string{"SSH_AUTH_SOCK=" + socket, "ssh-add"}, keys...)...)
	return socket
}

func TestAgent(t *testing.T) {
	l := startReal(t, sshtest.Options{})
	var keys []string
	for i := range 7 {
		keys = append(keys, l.keygen(fmt.Sprint("other", i)))
	}
	socket := l.agent(append(keys, l.Key)...)
	l.run("ssh-keygen", "-p", "-a", "1", "-N", passphrase, "-f", l.Key)
	l.prefer("IdentityAgent %s\nIdentitiesOnly no", socket)
	require.NoError(t, l.logsIn().Close())
	assert.Zero(t, l.FailedLogins(), "the configured key goes first, and needs no passphrase")

	t.Setenv("SSH_AUTH_SOCK", socket)
	l.prefer("IdentityAgent SSH_AUTH_SOCK")
	l.run("rm", l.Key, l.Key+".pub")
	l.fails(fault.Auth, "^forge .*Too many authentication failures.*IdentitiesOnly")
	l.Configure("MaxAuthTries 10")
	require.NoError(t, l.logsIn().Close())
	l.prefer("IdentitiesOnly yes")
	l.fails(fault.Auth, "found no key")
	l.leavesNothing()
}

func TestFileKeyFollowsAUselessAgent(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.prefer("IdentityAgent %s", l.path("agent"))
	l.logsIn()
	other := l.keygen("other")
	l.agent(other)
	l.prefer("IdentityFile %s.pub", other)
	l.logsIn()
	assert.Equal(t, 1, l.FailedLogins())
}

func TestUserCertificate(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"-t ed25519", "-t rsa -b 2048"} {
		l := startReal(t, sshtest.Options{})
		authority := l.keygen("authority")
		l.Configure("TrustedUserCAKeys "+authority+".pub", "AuthorizedKeysFile none")
		require.NoError(t, os.Remove(l.Key))
		l.keygen("id", strings.Fields(options)...)
		l.run("ssh-keygen", "-s", authority, "-I", "test", "-n", l.User, "-V", "-2d:-1d", l.Key+".pub")
		l.fails(fault.Auth, "id-cert.pub, which has expired")
		l.run("ssh-keygen", "-s", authority, "-I", "test", "-n", l.User, l.Key+".pub")
		l.logsIn()

		socket := l.agent(l.Key)
		l.run("mv", l.Key+"-cert.pub", l.path("elsewhere"))
		l.fails(fault.Auth, "cannot log in to forge")
		l.prefer("CertificateFile %s", l.path("elsewhere"))
		l.logsIn()

		l.run("rm", l.Key, l.path("elsewhere"))
		l.prefer("IdentityAgent %s", socket)
		l.logsIn()
	}
}
