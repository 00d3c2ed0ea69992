package sshtest

import (
	"bufio"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sshd = "/usr/sbin/sshd"

var (
	//go:embed machine.sh
	machineScript string
	//go:embed secret.sh
	secretScript string
)

var probeNamespaces = sync.OnceValue(func() error {
	if os.Geteuid() != 0 {
		return errors.New("the tests do not run as root")
	}
	output, err := exec.Command("unshare", "--pid", "--fork", "--mount-proc", "true").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

// machine is the namespaces of one server.
type machine struct {
	t         testing.TB
	name, dir string
	// pid is that of its first process, and idle is what runs with nobody logged in.
	pid     string
	idle    map[string]string
	servers sync.WaitGroup
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (c *Chain) boot(name, home string, o Options) *machine {
	m := &machine{t: c.t, name: name, dir: filepath.Join(c.dir, name)}
	m.makeAccounts(home, o)
	write(c.t, m.path("log"), "\n")
	c.keygen(m.path("host_key"))
	m.configure("HostKey "+m.path("host_key"),
		fmt.Sprintf("AuthorizedKeysFile %q", filepath.Join(c.Home, ".ssh/authorized_keys")),
		"AuthenticationMethods publickey", "UsePAM yes", "StrictModes no", "PrintLastLog no", "LogLevel VERBOSE",
		"AllowUsers "+user, "Subsystem sftp internal-sftp",
		// The default exchange takes a tenth of a second for each hop.
		"KexAlgorithms curve25519-sha256")

	words := slices.Concat(
		o.Prefix,
		[]string{"unshare", "--mount", "--pid", "--fork", "--kill-child"},
		[]string{"sh", "-c", machineScript, "machine.sh", m.dir, o.Sh},
	)
	cmd := exec.Command(words[0], words[1:]...)
	// The machine ends with its input.
	stdin, err := cmd.StdinPipe()
	require.NoError(c.t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(c.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
		m.servers.Wait()
		if c.t.Failed() {
			log := read(m.path("log"))
			c.t.Logf("the end of the log of %s:\n%s", name, log[max(len(log)-1500, 0):])
		}
	})
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.Regexp(c.t, `^\d+\n$`, line, "%s did not start", name)
	m.pid = strings.TrimSpace(line)
	m.idle = m.processes()
	return m
}

// configure puts settings first, because sshd keeps the first value that it reads.
func (m *machine) configure(settings ...string) {
	path := m.path("sshd_config")
	write(m.t, path, strings.Join(settings, "\n")+"\n"+read(path))
}

// serve does the work of inetd.
func (m *machine) serve(settings ...string) Hop {
	m.configure(settings...)
	port := listen(m.t, func(conn *net.TCPConn) {
		defer conn.Close()
		socket, err := conn.File()
		if !assert.NoError(m.t, err) {
			return
		}
		defer socket.Close()
		cmd := exec.Command("nsenter", "--target", m.pid, "--mount", "--pid", "--net", "--uts",
			sshd, "-i", "-f", m.path("sshd_config"), "-E", m.path("log"))
		cmd.Stdin, cmd.Stdout, cmd.Env = socket, socket, []string{}
		if assert.NoError(m.t, cmd.Start()) {
			m.servers.Go(func() { _ = cmd.Wait() })
		}
	})
	return Hop{Alias: m.name, Port: port, HostKey: m.path("host_key")}
}

// sshd also logs "Accepted key", whenever it finds one in authorized_keys.
var accepted = regexp.MustCompile(`(?m)^Accepted \S+ for `)

func (m *machine) logins() int { return len(accepted.FindAllString(read(m.path("log")), -1)) }

func (m *machine) failedLogins() int {
	return strings.Count(read(m.path("refused")), "\n") + strings.Count(read(m.path("log")), "\nFailed publickey ")
}

func (m *machine) commands() []string {
	var lines []string
	for pid, line := range m.processes() {
		if _, own := m.idle[pid]; !own && line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// processes returns command lines by pid. That of a zombie is empty, and so for a
// moment is that of a process which is starting a program.
func (m *machine) processes() map[string]string {
	found := map[string]string{}
	paths, _ := filepath.Glob("/proc/" + m.pid + "/root/proc/[0-9]*/cmdline")
	for _, path := range paths {
		found[filepath.Base(filepath.Dir(path))] = strings.TrimSpace(strings.ReplaceAll(read(path), "\x00", " "))
	}
	return found
}

// listen hands over the connections to a new loopback port until the test ends.
func listen(t testing.TB, accept func(*net.TCPConn)) (port int) {
	listener, err := net.ListenTCP("tcp", loopback(0))
	require.NoError(t, err)
	var loop sync.WaitGroup
	loop.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			accept(conn)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		loop.Wait()
	})
	return listener.Addr().(*net.TCPAddr).Port
}

func loopback(port int) *net.TCPAddr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port} }
