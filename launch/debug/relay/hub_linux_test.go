package relay

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/internal/channel"
)

func TestAHubThatComesBackGivesWayToAnotherSession(t *testing.T) {
	j := newFolder(t)
	first := j.startHub(HubConfig{Session: "a"})
	second := j.startHub(HubConfig{Session: "b"})
	first.stop()
	assert.NotEmpty(t, channel.ReadEndpoint(j.path(endpointFile)).Secret, "the first leaves the second's endpoint alone")
	assert.True(t, j.startHub(HubConfig{Session: "a", Resume: true}).ready.Taken)

	second.stop()
	assert.Equal(t, channel.Endpoint{Session: "b", Number: 2}, channel.ReadEndpoint(j.path(endpointFile)))
}

func TestAHubSaysWhenItsPortIsTaken(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	assert.Contains(t, newFolder(t).startHub(HubConfig{Ports: port}).ready.Error, "debug.ports: "+port)
}

func TestAHubRunsACommandForTheSession(t *testing.T) {
	t.Setenv("SLURM_JOB_ID", "7")
	stream, err := newFolder(t).startHub(HubConfig{Session: "a"}).shared.Open()
	require.NoError(t, err)
	conn := channel.NewConn(stream, stream)
	require.NoError(t, conn.WriteJSON(NodeCommand{
		Argv:  []string{"sh"},
		Env:   []string{"NODE=n1"},
		Unset: []string{"SLURM_*"},
		Input: `echo "no way to $NODE$SLURM_JOB_ID" >&2; exit 1`,
	}))
	var result NodeCommandResult
	require.NoError(t, conn.ReadJSON(&result))
	assert.Equal(t, NodeCommandResult{Failed: true, Output: "no way to n1"}, result)
}
