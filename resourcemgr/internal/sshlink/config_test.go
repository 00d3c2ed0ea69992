package sshlink

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

func TestHostSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"forge":                 "forge",
		"me@uni.edu@forge:0022": "me@uni.edu@forge:22",
		"ssh://me@forge:2222":   "me@forge:2222",
		"::1":                   "[::1]",
		"me@[fe80::1%eth0]:22":  "me@[fe80::1%eth0]:22",
		"gw1,me@gw2:2,forge":    "gw1,me@gw2:2,forge",
	} {
		r, err := parseRoute(text)
		require.NoError(t, err)
		assert.Equal(t, want, r.String())
	}
	for _, text := range []string{
		"", "gw,", "@forge", "me@", "forge:", "forge:0", "forge:65536", "forge:/home", "a:b:22", "-v", "-l@forge",
		"a b", "a;b", "$(a)@forge", "a\nb", "%h", "me:" + password + "@forge", "gw,ssh://me:a,b@" + code + "@forge",
	} {
		isFault(t, CheckHost(text), fault.Invalid, "is not an SSH host")
	}
}

func TestAliases(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	aliases, err := Aliases("")
	require.NoError(t, err)
	assert.Equal(t, []Alias{}, aliases)
	_, err = Aliases(filepath.Join(home, "absent"))
	isFault(t, err, fault.Invalid, "absent")

	config := filepath.Join(home, ".ssh/config")
	write(t, config, `Host forge anvil # two names
  HostName=%h.example.org
  Include "site files/*"
Match exec false
  User never
HOST *.org gw? !bare
Host * !bare
  user = me
Host bare forge
hOsT Mixed
  HOSTNAME Mixed.Example.org
`)
	write(t, filepath.Join(home, ".ssh/site files/a"), "User site\nInclude config\nHost \"gw\"\n")
	want := []Alias{
		{"forge", "forge.example.org", "site"},
		{"anvil", "anvil.example.org", "site"},
		{"gw", "", "me"},
		{"bare", "", ""},
		{"Mixed", "Mixed.Example.org", "me"},
	}
	for range 2 {
		aliases, err = Aliases("")
		require.NoError(t, err)
		assert.Equal(t, want, aliases)
		asWindows(t, config, "\ufeff")
		asWindows(t, filepath.Join(home, ".ssh/site files/a"), "\ufeff")
	}
	write(t, config, "\xff\xfeH\x00o\x00")
	_, err = Aliases("")
	isFault(t, err, fault.Invalid, "config is UTF-16")
}

func TestIncludeAndMatch(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Gateways: 1})
	write(t, l.path("site files/cluster"), fmt.Sprintf(`
Match originalhost cluster exec false
  Port 1
Match originalhost cluster exec true
  HostName 127.0.0.1
  Port %d
  ProxyJump gw1
`, l.forge().Port))
	l.prefer("Include %q", l.path("site files/*"))
	l.dialer.Host = "cluster"
	l.logsIn()
}

func TestExplicitUserAndPortOverruleTheConfiguration(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{})
	l.prefer("User stranger\nPort 1")
	l.dialer.Host = fmt.Sprintf("%s@127.0.0.1:%d", l.User, l.forge().Port)
	l.logsIn()
}

func TestFilesSavedOnWindows(t *testing.T) {
	t.Parallel()
	for _, mark := range []string{"", "\ufeff"} {
		l := start(t, sshtest.Options{Gateways: 1})
		for _, path := range []string{l.Config, l.KnownHosts, l.Key, l.Key + ".pub"} {
			asWindows(t, path, mark)
		}
		l.logsIn()
	}
}

func TestBadConfigurationIsNamed(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{})
	write(t, l.path("included"), "\ufeffHost other\n")
	for text, pattern := range map[string]string{
		"Prot 22\n":                     l.Config + ".*line 1.*prot",
		"\ufeffProt 22\n":               l.Config + ".*line 1.*prot",
		"\xff\xfeH\x00o\x00":            l.Config + " is UTF-16",
		"Include " + l.path("included"): "included.*byte order mark",
	} {
		write(t, l.Config, text)
		l.fails(fault.Invalid, pattern)
	}
	l.dialer.ConfigFile = l.path("absent")
	l.fails(fault.Invalid, "absent")
}

func TestWithoutTheSSHProgram(t *testing.T) {
	l := start(t, sshtest.Options{Gateways: 2})
	home := t.TempDir()
	write(t, filepath.Join(home, ".ssh/id_ed25519"), read(t, l.Key))
	t.Setenv("HOME", home)
	// Real servers still need nsenter.
	bin := t.TempDir()
	l.run("sh", "-c", `! command -v nsenter || ln -s "$(command -v nsenter)" "$1"`, "sh", bin)
	t.Setenv("PATH", bin)
	l.fails(fault.Invalid, "forge is an alias, which needs the ssh program")

	l.dialer.ConfigFile = ""
	l.dialer.Host = fmt.Sprintf("%[1]s@127.0.0.1:%[2]d,%[1]s@127.0.0.1:%[3]d,%[1]s@127.0.0.1:%[4]d",
		l.User, l.Hops[0].Port, l.Hops[1].Port, l.Hops[2].Port)
	l.logsIn("yes", "yes", "yes")
	l.logsIn()
	info, err := os.Stat(filepath.Join(home, ".ssh/known_hosts"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	// The local user's name could be someone else's account there.
	write(t, filepath.Join(home, ".ssh/config"), "Host 127.0.0.1\n  User "+l.User)
	l.dialer.Host = fmt.Sprint("127.0.0.1:", l.forge().Port)
	l.logsIn()
}
