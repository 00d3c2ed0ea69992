package sshlink

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

// entry is a line of known_hosts for the login node.
func (l *laptop) entry(key string) string {
	return fmt.Sprintf("[127.0.0.1]:%d %s", l.forge().Port, read(l.t, key+".pub"))
}

func TestUnknownHostKey(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		"HashKnownHosts no", "HashKnownHosts yes", "HostKeyAlias cluster", "HostKeyAlias [cluster]:2222",
	} {
		l := start(t, sshtest.Options{})
		file := l.path("new folder/known hosts")
		l.prefer("%s\nUserKnownHostsFile %q %s", setting, file, l.path("second"))
		l.dialer.Ask = nil
		l.fails(fault.Auth, "^forge .* unknown host key .*SHA256:")
		l.dialer.Ask = l.ask
		l.fails(fault.Auth, "forge .* was not accepted", "no")
		l.fails(fault.Auth, "forge .* was not accepted", "")
		assert.NoFileExists(t, file)
		assert.Zero(t, l.Logins())

		l.logsIn("yes\r\n")
		assert.Equal(t, "hostKey", l.prompts[0].Kind)
		assert.True(t, l.prompts[0].Echo)
		l.logsIn()
		assert.Equal(t, setting == "HashKnownHosts yes", strings.HasPrefix(read(t, file), "|1|"))
		l.run("ssh", "-F", l.Config, "-o", "BatchMode=yes", "forge", "true")
	}
}

func TestAChangedKeyIsRefusedUnderAnAliasWithAPort(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{})
	write(t, l.KnownHosts, "[cluster]:2222 "+read(t, l.Key+".pub"))
	l.prefer("HostKeyAlias [cluster]:2222\nStrictHostKeyChecking accept-new")
	l.fails(fault.Auth, `has changed .* -R "\[cluster\]:2222"`)
}

func TestStrictHostKeyChecking(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{})
	write(t, l.KnownHosts, "other "+strings.TrimSpace(read(t, l.Key+".pub")))
	l.prefer("StrictHostKeyChecking yes")
	l.fails(fault.Auth, "forge .* not known")
	l.prefer("StrictHostKeyChecking accept-new")
	l.logsIn()
	l.prefer("StrictHostKeyChecking yes")
	l.logsIn()
}

func TestChangedHostKeyIsAlwaysRefused(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Password: password})
	for _, old := range []string{l.keygen("old"), l.keygen("older", "-t", "ecdsa")} {
		for _, mark := range []string{"", "\ufeff"} {
			for _, strict := range []string{"ask", "no", "accept-new"} {
				write(t, l.KnownHosts, l.entry(old)+"a damaged line\n")
				asWindows(t, l.KnownHosts, mark)
				l.prefer("StrictHostKeyChecking %s", strict)
				l.fails(fault.Auth, `host key of forge .* has changed.*\(line 1\).*`+l.KnownHosts)
			}
		}
	}
}

func TestAnyOneTypeOfKeyOnFileIsEnough(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	keys := []string{l.keygen("rsa", "-t", "rsa", "-b", "2048"), l.keygen("ecdsa", "-t", "ecdsa")}
	l.Configure("HostKey "+keys[0], "HostKey "+keys[1], "RekeyLimit 16")
	for _, key := range append(keys, l.forge().HostKey) {
		write(t, l.KnownHosts, l.entry(key))
		l.logsIn()
		write(t, l.KnownHosts, "127.0.0.1 "+read(t, key+".pub"))
		l.logsIn()
	}
}

func TestRevokedHostKey(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{})
	key, known := l.forge().HostKey+".pub", read(t, l.KnownHosts)
	l.prefer("StrictHostKeyChecking no")
	write(t, l.KnownHosts, known+"@revoked * "+read(t, key))
	l.fails(fault.Auth, "forge .*line 2 of .* has revoked it")

	write(t, l.KnownHosts, known)
	list := l.path("revoked")
	l.prefer("RevokedHostKeys %s", list)
	l.fails(fault.Auth, "cannot read RevokedHostKeys")
	write(t, list, "# none of this host's\n"+read(t, l.Key+".pub"))
	l.logsIn()
	write(t, list, read(t, key))
	l.fails(fault.Auth, "forge .* has revoked it")
	require.NoError(t, os.Remove(list))
	l.run("ssh-keygen", "-k", "-f", list, l.Key+".pub")
	l.logsIn()
	l.run("ssh-keygen", "-k", "-u", "-f", list, key)
	l.fails(fault.Auth, "forge .* has revoked it")
}

func TestHostCertificate(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	authority, key := l.keygen("authority", "-t", "ecdsa"), l.forge().HostKey
	sign := func(options ...string) {
		l.run("ssh-keygen", append(append([]string{"-s", authority, "-h", "-I", "forge"}, options...), key+".pub")...)
	}
	sign("-n", "127.0.0.1")
	l.Configure("HostCertificate " + key + "-cert.pub")
	l.logsIn()
	l.prefer("StrictHostKeyChecking yes")
	for _, pattern := range []string{"*", "127.0.0.*", "127.0.0.1", fmt.Sprint("[127.0.0.1]:", l.forge().Port)} {
		t.Log(pattern)
		write(t, l.KnownHosts, "@cert-authority "+pattern+" "+read(t, authority+".pub"))
		l.logsIn()
	}
	trust := read(t, l.KnownHosts)
	for _, revoked := range []string{authority, key} {
		write(t, l.KnownHosts, trust+"@revoked * "+read(t, revoked+".pub"))
		l.fails(fault.Auth, "has revoked it")
	}
	write(t, l.KnownHosts, trust)
	sign("-n", "another")
	l.fails(fault.Auth, "certificate is not valid.*principal")
	sign("-n", "127.0.0.1", "-V", "-2d:-1d")
	l.fails(fault.Auth, "certificate is not valid.*expired")
	write(t, l.KnownHosts, trust+l.entry(key))
	l.logsIn()
}
