//go:build linux

package debug

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"io"
	"io/fs"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

func TestDebugOnTwoSlurmNodes(t *testing.T) {
	for name, keys := range map[string]M{"openmpi": {"launcher": "srun", "attributes": M{"mpi": "pmix"}}, "mpich": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{}), nil)
			resources := M{"manager": "slurm", "resources": M{"nodes": 2, "ranksPerNode": 2}}
			ports := M{"debug": M{"ports": "41000-41009"}}
			s := debugtest.BeginLaunch(site.Client, name, "ranks.c", 4, resources, keys, ports)
			s.RunTo("second")
			s.Stops("breakpoint", 0, 1, 2, 3)
			assert.Equal(t, "0-2: 17\n3: 42", s.Console("answer"))
			assert.Regexp(t, `:4100\d `, site.Cluster.Run("ss", "-Hltn"))
			native := site.Do("job/get", M{"id": s.Job}).NativeID
			s.Do("restart", nil)
			s.Stops("breakpoint", 0, 1, 2, 3)
			assert.Equal(t, native, site.Cluster.Run("squeue", "-h", "-o", "%i"))
			assertNoReportOfACrash(t, site.Client, s.Job)
			if name == "openmpi" {
				assert.Contains(t, s.Threads(), dap.Thread{Id: 4, Name: "rank 3 on n2"})
				s.Do("disconnect", nil)
				assert.Equal(t, "cancelled", site.Wait(s.Job).End())
			} else {
				s.Do("continue", M{"threadId": 1})
				assert.Zero(t, s.Ends())
				assert.Equal(t, "completed 0", site.Wait(s.Job).End())
			}
			s.Close()
			debugtest.UntilNoProcessIsLeft(site.Client)
			assert.NotRegexp(t, `:4100\d `, site.Cluster.Run("ss", "-Hltn"))
		})
	}
}

func TestAttachToAJobThatSlurmGotFromElsewhere(t *testing.T) {
	site := slurmtest.Serve(t)
	program := debugtest.Program(t, "openmpi", "simple-comm.c")
	native := site.Cluster.Run("sbatch", "--parsable", "--nodes=2", "--ntasks-per-node=2",
		"--output="+site.Path("out"), "--wrap", "srun --mpi=pmix "+program)
	id := site.Do("job/adopt", M{"manager": "slurm", "nativeId": native}).ID
	st.Until(t, "the ranks", func() bool { return strings.Count(site.Read("out"), "is ready") == 4 })
	stacks := st.Call[jobStacks](site.Client, "debug/stacks", M{"id": id})
	assert.Empty(t, stacks.Warnings)
	assert.Equal(t, "0,2", stacks.Groups[0].Ranks)
	assert.Equal(t, "main", stacks.Groups[0].Frames[0].Function)

	s := debugtest.Begin(site.Open(), "attach", debugtest.Source("simple-comm.c"), M{
		"job": id,
		"set": M{"wait_for_dbx": "0"},
	})
	s.RunTo("released")
	s.Stops("breakpoint", 0, 1, 2, 3)
	assert.Contains(t, s.Threads(), dap.Thread{Id: 3, Name: "rank 2 on n2"})
	s.Do("disconnect", nil)
	assert.Equal(t, "completed 0", site.Wait(id).End())
	assert.Equal(t, 4, strings.Count(site.Read("out"), "total 6"))
}

func TestAttachToASerialJobThatSlurmGotFromElsewhere(t *testing.T) {
	site := slurmtest.Serve(t)
	program := debugtest.Program(t, "mpich", "simple-comm.c")
	native := site.Cluster.Run("sbatch", "--parsable", "--nodes=2", "--output="+site.Path("out"), "--wrap", program+" | cat")
	id := site.Do("job/adopt", M{"manager": "slurm", "nativeId": native}).ID
	st.Until(t, "the program", func() bool { return strings.Contains(site.Read("out"), "is ready") })
	assert.Equal(t, []jobProcess{{0, filepath.Base(program)}}, jobProcesses(site.Client, id))
	attachAndRelease(site.Client, M{"job": id}, 0)
	assert.Equal(t, "completed 0", site.Wait(id).End())
}

func TestDebugEndsWhenSlurmRequeuesTheJob(t *testing.T) {
	site := slurmtest.Serve(t)
	launch := debugtest.Launch(t, "mpich", "ranks.c", 1, M{"manager": "slurm"})
	s := debugtest.Begin(site.Open(), "launch", debugtest.Source("ranks.c"), launch)
	site.Do("job/wait", M{"id": s.Job, "until": "running"})
	s.RunTo("first")
	s.Stops("breakpoint", 0)
	site.Cluster.Run("scontrol", "requeue", site.Do("job/get", M{"id": s.Job}).NativeID)
	st.Event[any](s.Adapter, "terminated", nil)
	assert.Contains(t, s.Output("console"), "requeued")
	assert.Equal(t, "cancelled", site.Wait(s.Job).State)
}

func TestDebugTakesNoPathForCode(t *testing.T) {
	odd := "it's \"a\" $(touch ran) `touch ran` é!"
	built := debugtest.Program(t, "mpich", "simple-comm.c")
	l := remotetest.OverSSH(t, sshtest.Options{Shell: "tcsh"}, M{"directory": "~/state " + odd})
	l.Put(odd+"/"+odd, st.ReadFile(built))
	require.NoError(t, os.Chmod(filepath.Join(l.Chain.Home, odd, odd), 0o755))
	launch := M{"manager": "forge", "cwd": odd, "program": "./" + odd, "launcher": "mpich", "resources": M{"ranks": 2}}

	// Two processes install the relay at once.
	a, b := l.Adapter(), l.Adapter()
	requests := []int{a.Send("launch", launch), b.Send("launch", launch)}
	st.Body[any](a, requests[0])
	st.Body[any](b, requests[1])
	b.Do("disconnect", nil)
	a.Do("configurationDone", nil)
	a.Sees("rank 0 is ready")
	a.Sees("rank 1 is ready")
	a.Do("disconnect", M{"terminateDebuggee": false})
	id := st.Event[struct{ ID string }](a, "slipway/job", nil).ID
	attachAndRelease(l.Client, M{"job": id, "program": odd}, 0, 1)
	assert.Equal(t, "completed 0", l.Wait(id).End())
	assert.NoFileExists(t, filepath.Join(l.Chain.Home, "ran"))
	assert.NoFileExists(t, filepath.Join(l.Chain.Home, odd, "ran"))
}

func TestDebugBehindTwoGatewaysOutlastsACutLink(t *testing.T) {
	t.Parallel()
	st.Need(t, "gdb", "make", "mpicc.openmpi")
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{
		"definition":   "slurm",
		"launcher":     "srun",
		"attributes":   M{"mpi": "pmix"},
		"pollInterval": "500ms",
	})
	require.NoError(t, os.CopyFS(l.Path("project"), os.DirFS(debugtest.Source(""))))
	s := debugtest.Begin(l.Open(), "launch", l.Path("project/ranks.c"), M{
		"manager": "forge", "sync": M{"from": "project"}, "cwd": "work", "build": M{"command": "make CC=mpicc.openmpi"},
		"program": "./ranks", "args": []string{"hang"}, "resources": M{"nodes": 2, "ranksPerNode": 2},
	})
	s.RunTo("loop if i == 0")
	s.Stops("breakpoint", 0, 1, 2, 3)
	s.IsAt("loop", 0, 3)
	assert.Equal(t, 1, chain.Logins())

	// What is asked while the link is down happens, once, when it is back.
	chain.Refuse(true)
	chain.Cut()
	s.Sees("link to the ranks is lost")
	s.Do("stepIn", M{"threadId": 1})
	chain.Refuse(false)
	s.Stops("step", 0, 1, 2, 3)
	assert.Equal(t, l.Path("project/libtwice.c"), s.Stack(4)[0].Source.Path)
	assert.Equal(t, "0-3: 0", s.Console("n"))

	// A source that the laptop lacks comes from the cluster.
	require.NoError(t, os.Remove(l.Path("project/libtwice.c")))
	require.NoError(t, os.Remove(s.Source))
	source := s.Stack(1)[1].Source
	require.NotZero(t, source.SourceReference, source.Path)
	fetched := st.Ask[dap.SourceResponseBody](s.Adapter, "source", M{"sourceReference": source.SourceReference})
	assert.Equal(t, st.ReadFile(debugtest.Source("ranks.c")), fetched.Content)

	s.Do("continue", M{"threadId": 1})
	untilHung(l.Client, s.Job, s.Source, "0,2-3")
	s.Do("disconnect", M{"terminateDebuggee": false})
	untilHung(l.Client, s.Job, s.Source, "0,2-3")
	l.Put("work/go", "")
	assert.Equal(t, "completed 0", l.Wait(s.Job).End())
	st.Until(t, "the hub's end", func() bool { return !l.Runs("relay") })
	relays, _ := filepath.Glob(filepath.Join(chain.Home, ".local/state/slipway/relays/*"))
	assert.Len(t, relays, 1)
}

func TestDebugNamesARelayThatDoesNotWorkBeforeTheJobIsQueued(t *testing.T) {
	st.Need(t, "gdb")
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Close()
	l.Env = append(l.Env, "SLIPWAY_RELAYS="+l.Dir)
	for _, arch := range []string{"amd64", "arm64", "ppc64le"} {
		l.Write("slipway-linux-"+arch, "#!/bin/sh\necho version GLIBC_2.99 not found\n")
	}
	c := l.Serve()
	failure := c.Fail("unsupported", "job/submit", M{
		"launch": remotetest.Shell("true", M{"debug": M{"mode": "unattended"}}),
	})
	assert.Contains(t, failure.Message, "GLIBC_2.99")
	assert.Contains(t, failure.Message, "CGO_ENABLED=0")
	assert.Empty(t, c.Wait(failure.Data.Job).NativeID)
}

func TestDebugOpensToNobodyWithoutTheSecret(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2)
	s.RunTo("first")
	s.Stops("breakpoint", 0, 1)
	directory := c.Do("job/get", M{"id": s.Job}).Directory
	var endpoint struct {
		Addresses []string
		Secret    []byte
	}
	require.NoError(t, json.Unmarshal([]byte(st.ReadFile(directory+"/debug/door")), &endpoint))
	address, secret := endpoint.Addresses[0], base64.StdEncoding.EncodeToString(endpoint.Secret)
	require.Regexp(t, `^127\.0\.0\.1:`, address)

	_, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	for name, config := range map[string]*tls.Config{
		"no TLS": nil, "no key": {InsecureSkipVerify: true},
		"another key": {
			InsecureSkipVerify: true,
			Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		},
	} {
		conn, err := net.Dial("tcp", address)
		require.NoError(t, err)
		if config != nil {
			conn = tls.Client(conn, config)
		}
		_, _ = conn.Write([]byte(`{"Rank": 0, "Instance": "x"}` + "\n"))
		// This ends only if the hub drops the connection.
		heard, _ := io.ReadAll(conn)
		assert.Empty(t, heard, name)
		_ = conn.Close()
	}
	assert.Equal(t, "0-1: 2", s.Console("size"))

	shown, _ := filepath.Glob("/proc/[0-9]*/[ce][mn][dv][li][ir]*")
	assert.False(t, slices.ContainsFunc(shown, func(file string) bool {
		return strings.Contains(st.ReadFile(file), secret)
	}))
	holders := func() (files []string) {
		require.NoError(t, filepath.WalkDir(c.State, func(path string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
				assert.Zero(t, info.Mode().Perm()&0o077, path)
				if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(secret)) {
					files = append(files, path)
				}
			}
			return nil
		}))
		return files
	}
	assert.Equal(t, []string{directory + "/debug/door"}, holders())
	s.Do("disconnect", nil)
	s.Close()
	debugtest.UntilNoProcessIsLeft(c)
	assert.Empty(t, holders())
}
