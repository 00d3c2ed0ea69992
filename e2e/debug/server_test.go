//go:build linux

package debug

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

type editorConfigurations struct {
	Configurations []json.RawMessage
	Compounds      []struct{ Configurations []string }
	Files          []struct{ Name, Text string }
	Ranks          []struct {
		Rank    int
		Address string
	}
	Program  string
	Warnings []string
}

func configurationsOf(c *st.Client, id, format string) editorConfigurations {
	c.T.Helper()
	return st.Call[editorConfigurations](c, "debug/configurations", M{"id": id, "format": format})
}

// editorGDB returns the gdb that a format's client would start for one configuration, with the commands that it would
// send.
func editorGDB(t *testing.T, format string, configuration json.RawMessage) debuggerStep {
	var entry struct {
		Argv                                                        []string
		Text, Program, Cwd, MIDebuggerPath, MIDebuggerServerAddress string
		SetupCommands                                               []struct{ Text string }
	}
	require.NoError(t, json.Unmarshal(configuration, &entry))
	switch format {
	case "gdb":
		return debuggerStep{Argv: entry.Argv}
	case "cdt":
		var launch struct {
			Attributes []struct {
				Key   string `xml:"key,attr"`
				Value string `xml:"value,attr"`
			} `xml:",any"`
		}
		require.NoError(t, xml.Unmarshal([]byte(entry.Text), &launch))
		keys := map[string]string{}
		for _, attribute := range launch.Attributes {
			keys[strings.TrimPrefix(attribute.Key, "org.eclipse.cdt.")] = attribute.Value
		}
		return debuggerStep{
			Argv: []string{keys["dsf.gdb.DEBUG_NAME"], "--interpreter=mi2", "-nx"},
			Input: fmt.Sprintf("source %s\n-file-exec-and-symbols %q\n-target-select remote %s:%s\n",
				keys["dsf.gdb.GDB_INIT"], keys["launch.PROGRAM_NAME"], keys["dsf.gdb.HOST"], keys["dsf.gdb.PORT"]),
		}
	}
	step := debuggerStep{Argv: []string{entry.MIDebuggerPath, "--interpreter=mi"}, Cwd: entry.Cwd}
	for _, command := range entry.SetupCommands {
		if !strings.HasPrefix(command.Text, "-") {
			command.Text = "-interpreter-exec console " + strconv.Quote(command.Text)
		}
		step.Input += command.Text + "\n"
	}
	step.Input += fmt.Sprintf("-file-exec-and-symbols %q\n-target-select remote %s\n",
		entry.Program, entry.MIDebuggerServerAddress)
	return step
}

// debugEveryRank gives each rank a gdb of another format, stops all in the user's library, and lets them end.
func debugEveryRank(t *testing.T, c *st.Client, id string, formats ...string) (outputs []string) {
	var gdbs []debuggerStep
	for rank, format := range formats {
		gdbs = append(gdbs, editorGDB(t, format, configurationsOf(c, id, format).Configurations[rank]))
	}
	outputs = make([]string, len(gdbs))
	var all sync.WaitGroup
	for rank, gdb := range gdbs {
		all.Go(func() {
			commands := "break tripled\ncontinue\nprint 100 + value\ninfo source\ninfo sharedlibrary\ncontinue\n"
			outputs[rank] = gdb.run(t, commands)
		})
	}
	all.Wait()
	ended := c.Wait(id).End()
	require.Equal(t, "completed 0", ended, st.Call[st.Page](c, "job/output", M{"id": id, "stream": "stderr"}).Text)
	for rank, output := range outputs {
		assert.Contains(t, output, fmt.Sprint("$1 = ", 100+rank))
		assert.Contains(t, output, "Located in "+c.Path("my sources/remotelib.c"))
		assert.Contains(t, output, "exited normally")
	}
	for rank := range formats {
		c.Sees(id, fmt.Sprintf("<> from rank %d\n", rank))
	}
	return outputs
}

// remoteRanks returns a launch that builds an MPI program and its library from "my sources".
func remoteRanks(t *testing.T, h *st.Home, mpi string, resources M) M {
	st.Need(t, "gdb", "gdbserver", "mpicc."+mpi)
	for _, name := range []string{"remote.c", "remotelib.c"} {
		text, err := os.ReadFile(st.Repository("testdata/programs/debug", name))
		require.NoError(t, err)
		h.Write("my sources/"+name, string(text))
	}
	return M{
		"program":   "./remote",
		"resources": resources,
		"debug":     M{"mode": "server"},
		"sync":      M{"from": "my sources"},
		"cwd":       "there",
		"build": M{
			"command": "cc -g -shared -fPIC -o libremote.so remotelib.c\n" +
				"mpicc." + mpi + " -g -DRANKS -o remote remote.c -L. -lremote -Wl,-rpath,'$ORIGIN'",
		},
	}
}

func requireClosed(t *testing.T, given editorConfigurations) {
	for _, rank := range given.Ranks {
		st.Until(t, rank.Address+" to go", func() bool {
			_, err := os.Stat(filepath.Dir(rank.Address))
			return os.IsNotExist(err)
		})
	}
}

func TestEachFormatLeadsAGDBToItsRank(t *testing.T) {
	c := st.Serve(t)
	launch := remoteRanks(t, c.Home, "mpich", M{"ranks": 4})
	launch["launcher"], launch["env"] = "mpich", M{"UCX_TLS": "sysv,self"}
	id := c.Submit(launch).ID
	given := configurationsOf(c, id, "cppdbg")
	names := []string{id + " rank 0", id + " rank 1", id + " rank 2", id + " rank 3"}
	assert.Equal(t, names, given.Compounds[0].Configurations)
	assert.True(t, json.Valid([]byte(given.Files[0].Text)))
	folder, err := os.Stat(filepath.Dir(given.Ranks[0].Address))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), folder.Mode().Perm())
	if lua, err := exec.LookPath("lua"); err == nil {
		file := c.Write("ranks.lua", configurationsOf(c, id, "nvim-dap").Files[0].Text)
		step := debuggerStep{
			Argv: []string{lua, "-e", fmt.Sprintf("io.write(dofile(%q)[4].miDebuggerServerAddress)", file)},
		}
		assert.Equal(t, given.Ranks[3].Address, step.run(t, ""))
	}
	key := c.Fail("invalid", "debug/configurations", M{"id": id, "format": "gdb", "ranks": "4"}).Data.Problems[0].Key
	assert.Equal(t, "ranks", key)
	c.Fail("invalid", "debug/configurations", M{"id": id})

	debugEveryRank(t, c, id, "cppdbg", "cdt", "nvim-dap", "gdb")
	requireClosed(t, given)
	c.Fail("conflict", "debug/configurations", M{"id": id, "format": "gdb"})
	plain := c.Submit(st.Shell("true")).ID
	assert.Contains(t, c.Fail("conflict", "debug/configurations", M{"id": plain, "format": "gdb"}).Message, "debug.mode")
}

func TestAnEditorsGDBReachesSlurmBehindGateways(t *testing.T) {
	t.Parallel()
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{"definition": "slurm", "launcher": "srun", "attributes": M{"mpi": "pmix"}})
	launch := remoteRanks(t, l.Home, "openmpi", M{"ranks": 2, "nodes": 2})
	launch["manager"] = "forge"
	id := l.Submit(launch).ID
	given := configurationsOf(l.Client, id, "gdb")
	assert.True(t, strings.HasPrefix(given.Program, l.State), given.Program)
	for _, output := range debugEveryRank(t, l.Client, id, "gdb", "cdt") {
		assert.NotContains(t, output, "from remote target")
		assert.Regexp(t, `No +/\S*libmpi\.so`, output)
	}
	requireClosed(t, given)
	st.Until(t, "the hub to end", func() bool { return !l.Runs("relay hub") })
}

func TestAJobUnderGdbserverEndsAsItsProgramDoes(t *testing.T) {
	c := st.Serve(t)
	for _, test := range []struct{ typed, end string }{
		{"set var code = 3\ncontinue\n", "failed 3"},
		{"set var code = 4\ndetach\n", "failed 4"},
		{"signal SIGUSR1\n", "failed USR1"},
		{"call (int) system(\"exit 7\")\ncontinue\n", "completed 0"},
		{"kill\n", "failed KILL"},
		{"", "failed KILL"},
	} {
		id := c.Submit(M{"program": remoteProgram(t), "args": []string{st.Awkward}, "debug": M{"mode": "server"}}).ID
		gdb := editorGDB(t, "gdb", configurationsOf(c, id, "gdb").Configurations[0])
		output := gdb.run(t, "break report\ncontinue\ninfo proc\n"+test.typed)
		require.Equal(t, test.end, c.Wait(id).End(), output)
		if strings.HasPrefix(test.typed, "set") {
			assert.Equal(t, "<"+st.Awkward+"><> from rank 0\n", c.Sees(id, "rank 0"))
		}
		_, pid, _ := strings.Cut(output, "(gdb) process ")
		st.Until(t, "the program to end", func() bool { return st.ProcessState(strings.Fields(pid)[0]) == "" })
	}
}

func TestAnEditorsGDBPausesARunningRankAndItsDeathEndsIt(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(M{"program": remoteProgram(t), "env": M{"IDLE": "1"}, "debug": M{"mode": "server"}}).ID
	step := editorGDB(t, "cppdbg", configurationsOf(c, id, "cppdbg").Configurations[0])
	gdb := exec.Command(step.Argv[0], step.Argv[1:]...)
	stdin, errIn := gdb.StdinPipe()
	stdout, errOut := gdb.StdoutPipe()
	require.NoError(t, errors.Join(errIn, errOut, gdb.Start()))
	defer func() { _, _ = gdb.Process.Kill(), gdb.Wait() }()
	defer time.AfterFunc(st.Timeout, func() { _ = gdb.Process.Kill() }).Stop()
	lines := bufio.NewScanner(stdout)
	say := func(commands, answer string) {
		_, _ = io.WriteString(stdin, commands)
		for lines.Scan() && !strings.Contains(lines.Text(), answer) {
			continue
		}
		require.Contains(t, lines.Text(), answer)
	}
	say("-gdb-set mi-async on\n"+step.Input+"-exec-continue\n", "*running")
	c.Sees(id, "from rank 0")
	say("-exec-interrupt\n", `*stopped,reason="signal-received",signal-name="SIGINT"`)
	say("-exec-continue\n", "*running")
	require.NoError(t, gdb.Process.Kill())
	assert.Equal(t, "failed KILL", c.Wait(id).End())
}

func TestAGDBWaitsForItsRank(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(M{"program": remoteProgram(t), "hold": true, "debug": M{"mode": "server"}}).ID
	first := configurationsOf(c, id, "gdb")
	c.Close()
	requireClosed(t, first)

	c = c.Serve()
	address := configurationsOf(c, id, "cdt").Ranks[0].Address
	if os.Geteuid() == 0 {
		host, port, _ := net.SplitHostPort(address)
		other := exec.Command("bash", "-c", `exec 3<>"/dev/tcp/$0/$1" && cat <&3`, host, port)
		other.Dir, other.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		require.NoError(t, other.Run(), "another user is dropped, and does not use the port up")
	}
	// This one gives up while the job is held. The blank shows that it has been let in.
	impatient, err := net.Dial("tcp", address)
	require.NoError(t, err)
	_, err = io.ReadFull(impatient, make([]byte, 1))
	require.NoError(t, err)
	listening, err := os.ReadFile("/proc/net/tcp")
	require.NoError(t, err)
	port := impatient.RemoteAddr().(*net.TCPAddr).Port
	assert.NotContains(t, string(listening), fmt.Sprintf("0100007F:%04X 00000000:0000 0A", port))
	require.NoError(t, impatient.Close())

	gdb, output := editorGDB(t, "cdt", configurationsOf(c, id, "cdt").Configurations[0]), make(chan string)
	go func() { output <- gdb.run(t, "continue\n") }()
	c.Do("job/release", M{"id": id})
	assert.Contains(t, <-output, "exited normally")
	assert.Equal(t, "completed 0", c.Wait(id).End())
}

func TestTheDebugVerbPrintsTheWayToEachRank(t *testing.T) {
	h := st.ParallelHome(t)
	program := remoteProgram(t)
	attend := func(args ...string) {
		cmd := h.Command(args...)
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		defer func() { _ = cmd.Process.Kill() }()
		lines := bufio.NewScanner(stdout)
		require.True(t, lines.Scan() && lines.Text() == "# rank 0" && lines.Scan(), lines.Text())
		debuggerStep{Argv: []string{"sh", "-c", lines.Text()}}.run(t, "break report\ncontinue\nset var code = 5\ncontinue\n")
		rest, _ := io.ReadAll(stdout)
		assert.Equal(t, "<word><> from rank 0\n", string(rest))
		assert.EqualError(t, cmd.Wait(), "exit status 5")
	}
	attend("debug", "--server", program, "word")
	submitted := h.Run("submit", "--debug", "server", "--debug-ranks", "0", "-D", "grace=10m", program, "word").Stdout
	attend("debug", "--job", strings.TrimSpace(submitted))

	writing := h.Command("debug", "--id", "written", "-o", "out", program)
	require.NoError(t, writing.Start())
	defer func() { _ = writing.Process.Kill() }()
	st.Until(t, "the file", func() bool { return strings.Contains(h.Read("out/written-rank-0.gdb"), "target remote") })
	debuggerStep{Argv: []string{"gdb", "-batch", "-x", h.Path("out/written-rank-0.gdb"), "-ex", "continue"}}.run(t, "")
	require.NoError(t, writing.Wait())
	assert.NoFileExists(t, h.Path("out/written-rank-0.gdb"))

	h.Write("out/launch.json", "{}")
	assert.Contains(t, h.Run("debug", "--format", "cppdbg", "-o", "out", program).Stderr, "has a launch.json already")
	assert.Contains(t, h.Run("debug", "--dry-run", program, "a b").Stdout, "gdb --args "+program+" 'a b'")
}
