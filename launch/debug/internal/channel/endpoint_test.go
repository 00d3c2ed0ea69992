package channel

import (
	"crypto/tls"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listen serves a secret on loopback, and greets each client that has it.
func listen(t *testing.T, secret []byte) (address string) {
	config, err := (&Endpoint{Secret: secret}).TLS()
	require.NoError(t, err)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestDialTakesOnlyAnAddressThatHasTheSecret(t *testing.T) {
	endpoint := Endpoint{Node: "login1", Secret: NewSecret(), Addresses: []string{listen(t, NewSecret())}}
	_, err := endpoint.Dial(t.Context())
	require.ErrorContains(t, err, "cannot connect to login1")
	require.ErrorContains(t, err, "does not have the session's secret")

	endpoint.Addresses = append(endpoint.Addresses, listen(t, endpoint.Secret))
	conn, err := endpoint.Dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	greeting, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(greeting))
}

func TestAClosedEndpointLeavesNothingOfItsSecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "endpoint")
	assert.Zero(t, ReadEndpoint(file))
	endpoint := Endpoint{Session: "a", Number: 2, Node: "login1", Addresses: []string{"127.0.0.1:1"}, Secret: NewSecret()}
	require.NoError(t, endpoint.Write(file))
	assert.Equal(t, endpoint, ReadEndpoint(file))

	require.NoError(t, endpoint.Closed().Write(file))
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.JSONEq(t, `{"session":"a","number":2}`, string(text))
	closed := ReadEndpoint(file)
	_, err = closed.Dial(t.Context())
	assert.ErrorContains(t, err, "no session is open")
}

func TestAConnKeepsWhatFollowsItsFirstLine(t *testing.T) {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		_, _ = io.WriteString(far, "17\nthe rest")
	}()
	conn := NewConn(near, near)
	var number int
	require.NoError(t, conn.ReadJSON(&number))
	rest, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, 17, number)
	assert.Equal(t, "the rest", string(rest))
}
