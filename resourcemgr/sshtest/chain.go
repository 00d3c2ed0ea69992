// Package sshtest gives tests a login node behind gateways, and a relay that spoils
// the link to them. Only tests import it.
//
// With Start, all are real OpenSSH servers. Each is "sshd -i", started for every connection
// to a loopback port of the test. So the login node can live in another network namespace,
// and a change of its configuration holds from the next connection on. The account and PAM
// exist only in private mount namespaces, which need root.
//
// With StartInProcess, the servers are goroutines, for the tests that run under -short.
package sshtest

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

// Options describes a chain. The zero value is a login node alone, which wants a key.
type Options struct {
	// Gateways is the number of jump hosts before the login node.
	Gateways int
	// Prefix starts the login node, such as nsenter --net=FILE.
	Prefix []string
	// Shell is the login shell: bash (the default), zsh or tcsh. It prints Banner
	// and Noise before every command.
	Shell string
	// Home is the path of the account's home folder, from the folder of Chain.Config. Only Start heeds it.
	Home string
	// Sh is the program that stands at /bin/sh on the login node, as bash does on Red Hat.
	Sh string
	// Env is exported by the login profile alone. PATH goes before the usual one.
	Env map[string]string
	// Password makes the login node want it in place of a key. Code makes it want
	// the code as well, by keyboard-interactive, after the key or the password.
	Password, Code string
	// MaxSessions is the login node's limit for one connection; 10 by default.
	MaxSessions int
}

// Hop is one server.
type Hop struct {
	// Alias is gw1, gw2, ... or forge.
	Alias string
	// Port is where clients reach it on 127.0.0.1: for the first hop, the relay's.
	Port int
	// HostKey is the path of its private key, which has a .pub beside it.
	HostKey string
}

// Chain is a running login node and the way to it.
type Chain struct {
	// Relay stands before the first hop.
	*Relay
	// Config is an ssh_config in which "forge" is the login node. It names Key
	// and KnownHosts, and uses no agent and nothing in ~/.ssh.
	Config, Key, KnownHosts string
	// User is the account, UID its user and group id, and Home its folder, whose
	// name by default has a space, a quote and an accent.
	User, Home string
	UID        int
	// Hops ends with the login node.
	Hops []Hop

	t     testing.TB
	dir   string
	login loginNode
}

// loginNode is the last hop, as a real machine or an in-process server.
type loginNode interface {
	logins() int
	failedLogins() int
	commands() []string
}

// Start returns a chain of real servers that ends with the test, as does all that runs
// on it. It skips the test under -short.
func Start(t testing.TB, o Options) *Chain {
	t.Helper()
	if testing.Short() {
		t.Skip("this test starts sshd, which needs root")
	}
	if o.Shell == "" {
		o.Shell = "bash"
	}
	Need(t, "ssh", "ssh-keygen", sshd, "unshare", "nsenter", o.Shell)
	if err := probeNamespaces(); err != nil {
		missing(t, "the SSH servers need namespaces of their own: %v", err)
	}
	c := newChain(t, user, uid)
	require.NoError(t, os.Chmod(c.dir, 0o755))
	if o.Home != "" {
		c.Home = filepath.Join(c.dir, o.Home)
	}
	c.makeHome(o)
	c.Own(c.Home)

	login := c.boot("forge", c.Home, o)
	c.login = login
	c.Hops = []Hop{login.serve(loginSettings(o)...)}
	for n := o.Gateways; n > 0; n-- {
		gateway := c.boot(fmt.Sprint("gw", n), "/", Options{Shell: "false"})
		c.Hops = append([]Hop{gateway.serve(fmt.Sprint("PermitOpen 127.0.0.1:", c.Hops[0].Port))}, c.Hops...)
	}
	c.connect()
	return c
}

// StartAny is StartInProcess under -short, and otherwise Start. It is for
// tests that hold for any server.
func StartAny(t testing.TB, o Options) *Chain {
	t.Helper()
	if testing.Short() {
		return StartInProcess(t, o)
	}
	return Start(t, o)
}

// newChain returns a chain that has a folder and the user's key, but no servers yet.
func newChain(t testing.TB, user string, uid int) *Chain {
	// Another account could not enter t.TempDir, whose name is also too long for sockets.
	dir, err := os.MkdirTemp("", "sshtest")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c := &Chain{
		Config:     filepath.Join(dir, "config"),
		Key:        filepath.Join(dir, "id"),
		KnownHosts: filepath.Join(dir, "known_hosts"),
		User:       user,
		UID:        uid,
		Home:       filepath.Join(dir, "Zoë's home"),
		t:          t,
		dir:        dir,
	}
	c.keygen(c.Key)
	return c
}

// connect puts the relay before the first hop, and writes the client's files.
func (c *Chain) connect() {
	c.Relay = newRelay(c.t, c.Hops[0].Port)
	c.Hops[0].Port = c.port
	c.writeClientFiles()
}

// realLogin returns the login node of a chain from Start.
func (c *Chain) realLogin() *machine {
	login, isReal := c.login.(*machine)
	require.True(c.t, isReal, "this needs the real sshd")
	return login
}

func loginSettings(o Options) []string {
	settings := []string{"PermitOpen none"}
	if o.MaxSessions > 0 {
		settings = append(settings, fmt.Sprint("MaxSessions ", o.MaxSessions))
	}
	switch {
	case o.Password != "" && o.Code != "":
		settings = append(settings, "AuthenticationMethods password,keyboard-interactive")
	case o.Password != "":
		settings = append(settings, "AuthenticationMethods password keyboard-interactive")
	case o.Code != "":
		settings = append(settings, "AuthenticationMethods publickey,keyboard-interactive")
	}
	return settings
}

func (c *Chain) writeClientFiles() {
	var config, known strings.Builder
	var jumps []string
	for _, hop := range c.Hops {
		fmt.Fprintf(&config, "Host %s\n  HostName 127.0.0.1\n  Port %d\n", hop.Alias, hop.Port)
		if hop.Alias == "forge" && len(jumps) > 0 {
			fmt.Fprintf(&config, "  ProxyJump %s\n", strings.Join(jumps, ","))
		}
		jumps = append(jumps, hop.Alias)
		fmt.Fprintf(&known, "[127.0.0.1]:%d %s", hop.Port, read(hop.HostKey+".pub"))
	}
	fmt.Fprintf(&config, "Host *\n  User %s\n  IdentityFile %q\n  UserKnownHostsFile %q\n", c.User, c.Key, c.KnownHosts)
	config.WriteString("  IdentitiesOnly yes\n  IdentityAgent none\n  GlobalKnownHostsFile /dev/null\n")
	write(c.t, c.Config, config.String())
	write(c.t, c.KnownHosts, known.String())
}

// Configure gives the login node lines of sshd_config that overrule the earlier
// ones, from the next connection on.
func (c *Chain) Configure(settings ...string) { c.realLogin().configure(settings...) }

// Prefer puts lines before the rest of the client's configuration, which they overrule.
func (c *Chain) Prefer(lines ...string) {
	write(c.t, c.Config, strings.Join(lines, "\n")+"\nHost *\n"+read(c.Config))
}

// Proc returns the login node's own /proc, which lists only its processes.
func (c *Chain) Proc() string { return "/proc/" + c.realLogin().pid + "/root/proc" }

// Logins counts the successful logins on the login node. The server may log one
// a moment after its client has learnt of it, but does so before any command.
func (c *Chain) Logins() int { return c.login.logins() }

// FailedLogins counts the wrong passwords and codes that the login node was
// given, and the keys that it refused.
func (c *Chain) FailedLogins() int { return c.login.failedLogins() }

// Processes returns the command lines of all that logins have started on the login
// node, including the sshd of each open connection. That node has pids of its own.
// An in-process server knows only the commands of its sessions.
func (c *Chain) Processes() []string { return c.login.commands() }

// Need skips the test if a program is absent, or fails it if SLIPWAY_TEST_ALL is set.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			missing(t, "%s is not installed", program)
		}
	}
}

func missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("SLIPWAY_TEST_ALL") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// keygen writes a new key pair as ssh-keygen does.
func (c *Chain) keygen(path string) ssh.Signer {
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(c.t, err)
	signer, err := ssh.NewSignerFromKey(private)
	require.NoError(c.t, err)
	block, err := ssh.MarshalPrivateKey(private, "sshtest")
	require.NoError(c.t, err)
	write(c.t, path+".pub", strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))+" sshtest\n")
	require.NoError(c.t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	return signer
}

// read takes a file that is not there yet for an empty one.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func write(t testing.TB, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
