//go:build linux

package forward

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/e2e/internal/webtest"
)

// Each node has a loopback of its own, so the port is free there. Here, Slipway takes it only if it is.
const port = 28888

func TestAWebServerOnSlurmBehindTwoGateways(t *testing.T) {
	t.Parallel()
	cluster, chain := slurmtest.StartBehindGateways(t)
	chain.Configure("DisableForwarding yes")
	l := remotetest.NewLaptop(t, chain, M{"definition": "slurm"})
	id := l.Submit(M{
		"manager":   "forge",
		"program":   webtest.Server(t),
		"args":      []string{fmt.Sprint("127.0.0.1:", port)},
		"launcher":  "srun",
		"resources": M{"nodes": 2, "ranksPerNode": 1},
		"hold":      true,
	}).ID
	request := l.Send("job/forward", M{"id": id, "port": port})
	l.Do("job/release", M{"id": id})
	first := webtest.Await(l.Client, st.Result[webtest.Forward](l.Client, request), "open")
	assert.Equal(t, "n1", webtest.Get(t, first.Address, "/"))

	// Another process has a hub and a relay of its own.
	other := l.Serve()
	second := webtest.Open(other, M{"id": id, "port": port, "rank": 1})
	assert.Equal(t, "n2", second.Node)
	assert.Equal(t, "n2", webtest.Get(t, second.Address, "/"))
	assert.Equal(t, second.Address,
		st.Call[webtest.Forward](other, "job/unforward", M{"id": id, "port": port, "rank": 1}).Address)
	other.Close()
	isRelay := func(line string) bool { return strings.Contains(line, "relay forward") }
	cluster.Until("the end of n2's relay", func() bool { return !slices.ContainsFunc(cluster.Processes("n2"), isRelay) })

	socket, _, err := new(websocket.Dialer).Dial("ws://"+first.Address+"/echo", nil)
	require.NoError(t, err)
	defer socket.Close()
	require.NoError(t, socket.SetReadDeadline(time.Now().Add(st.Timeout)))
	const messages = 600
	message := func(i int) string { return strings.Repeat(fmt.Sprint(i, " "), 10_000) }
	go func() {
		for i := range messages {
			_ = socket.WriteMessage(websocket.TextMessage, []byte(message(i)))
		}
	}()
	for i := range messages {
		if i == 10 {
			chain.Refuse(true)
			chain.Cut()
			webtest.Await(l.Client, first, "reconnecting")
			chain.Restore()
		}
		_, text, err := socket.ReadMessage()
		require.NoError(t, err)
		require.True(t, message(i) == string(text), "message %d", i)
	}

	l.Do("job/cancel", M{"id": id})
	assert.Contains(t, webtest.Await(l.Client, first, "closed").Message, "cancelled")
	_, _, err = socket.ReadMessage()
	assert.Error(t, err)
	cluster.Until("the end of the hub and the relays", func() bool {
		return !l.Runs("relay hub") && !l.Runs("srun") && len(cluster.Processes("n1")) == 0
	})
}

// Slipway runs on the login node here, whose ports are the test's own.
func TestTheCommandOnALoginNode(t *testing.T) {
	st.Need(t, "gdb")
	site := slurmtest.Serve(t)
	server := webtest.Server(t)
	serving := func(port int) M { return M{"program": server, "args": []string{fmt.Sprint("127.0.0.1:", port)}} }
	onSlurm := M{"manager": "slurm"}

	script := site.Write("notebook.sh", fmt.Sprintf("#!/bin/sh\n%s 127.0.0.1:%d\n", server, port))
	session := debugtest.Begin(site.Adapter(), "launch", "", st.With(serving(port+1), onSlurm))
	session.Do("configurationDone", nil)
	allocation := site.Submit(st.With(onSlurm, M{"allocation": M{}, "resources": M{"ranks": 1}})).ID
	for i, job := range []struct{ name, id string }{
		{"a script", site.Submit(st.With(onSlurm, M{"script": script})).ID},
		{"in a debug session", session.Job},
		{"within an allocation", site.Submit(st.With(serving(port+2), M{"within": allocation})).ID},
	} {
		t.Run(job.name, func(t *testing.T) {
			t.Parallel()
			id, own := job.id, port+i
			command := site.Command("forward", id, fmt.Sprint(own))
			notices, stderr, err := os.Pipe()
			require.NoError(t, err)
			defer notices.Close()
			var stdout strings.Builder
			command.Stdout, command.Stderr = &stdout, stderr
			require.NoError(t, command.Start())
			require.NoError(t, stderr.Close())
			require.NoError(t, notices.SetReadDeadline(time.Now().Add(st.Timeout)))

			url := fmt.Sprint("http://127.0.0.1:", own)
			lines := bufio.NewReader(notices)
			for said := ""; !strings.Contains(said, url+" leads to"); {
				line, err := lines.ReadString('\n')
				said += line
				require.NoError(t, err, said)
			}
			assert.Equal(t, "bye", site.Cluster.Run(server, "get", url+"/quit"))
			rest, err := io.ReadAll(lines)
			require.NoError(t, err)
			assert.Contains(t, string(rest), "job "+id+" has ended: it is completed")
			require.NoError(t, command.Wait())
			assert.Equal(t, fmt.Sprintf("127.0.0.1:%d\n", own), stdout.String())
		})
	}
}
