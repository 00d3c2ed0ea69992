package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// client speaks to a peer by lines, over pipes that buffer nothing.
type client struct {
	*testing.T
	peer   *Peer
	stdin  *io.PipeWriter
	stdout *io.PipeReader
	lines  *bufio.Reader
	signal context.CancelFunc
	served chan error

	// The method "custom" runs this.
	custom func(ctx context.Context, call *Call) (any, error)
}

// session runs test on a fake clock, where a hang or a leaked goroutine is a failure.
func session(t *testing.T, test func(c *client)) {
	synctest.Test(t, func(t *testing.T) {
		in, stdin := io.Pipe()
		stdout, out := io.Pipe()
		ctx, signal := context.WithCancel(t.Context())
		defer signal()
		defer stdout.Close()
		defer stdin.Close()
		c := &client{T: t, peer: NewPeer(in, out), stdin: stdin, stdout: stdout,
			lines: bufio.NewReader(stdout), signal: signal, served: make(chan error, 1)}
		go func() {
			c.served <- c.peer.Serve(ctx, func(call *Call) Work {
				if call.Method == "custom" {
					return func(ctx context.Context) (any, error) { return c.custom(ctx, call) }
				}
				return methods(call)
			})
			out.Close()
		}()
		test(c)
	})
}

func (c *client) send(line string) {
	c.Helper()
	_, err := io.WriteString(c.stdin, line+"\n")
	require.NoError(c, err)
}

func (c *client) receive() string {
	c.Helper()
	line, err := c.lines.ReadString('\n')
	require.NoError(c, err)
	return strings.TrimSuffix(line, "\n")
}

func (c *client) expect(gists ...string) {
	c.Helper()
	for _, want := range gists {
		require.Equal(c, want, gist(c.T, c.receive()))
	}
}

// exits checks that no output is left and that Serve succeeds.
func (c *client) exits() {
	c.Helper()
	rest, _ := io.ReadAll(c.lines)
	require.Empty(c, string(rest))
	require.NoError(c, <-c.served)
}

func (c *client) stillServes() {
	c.Helper()
	synctest.Wait()
	require.Empty(c, c.served)
}

type explosive struct{}

func (explosive) MarshalJSON() ([]byte, error) { panic("secret") }

func methods(call *Call) Work {
	if call.Method == "panic/dispatch" {
		panic("secret")
	}
	return func(ctx context.Context) (any, error) {
		switch call.Method {
		case "echo":
			return call.Params, nil
		case "absent":
			return call.Params == nil, nil
		case "wait":
			<-ctx.Done()
			return nil, ctx.Err()
		case "panic/work":
			panic("secret")
		case "panic/result":
			return explosive{}, nil
		case "panic/error":
			return nil, (*fault.Error)(nil)
		case "panic/after":
			call.AfterReply(func(context.Context) { panic("secret") })
			return nil, nil
		case "unencodable":
			return make(chan int), nil
		}
		return nil, fmt.Errorf("%w %q", ErrNoMethod, call.Method)
	}
}

// request returns a notification if id is empty.
func request(id, method, params string) string {
	text := fmt.Sprintf(`{"jsonrpc":"2.0","method":%q`, method)
	if id != "" {
		text += `,"id":` + id
	}
	if params != "" {
		text += `,"params":` + params
	}
	return text + "}"
}

func batchOf(members ...string) string { return "[" + strings.Join(members, ",") + "]" }

func headed(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

// gist shortens a message to "ID = RESULT", "ID CODE KIND" or "METHOD PARAMS".
func gist(t *testing.T, text string) string {
	t.Helper()
	if strings.HasPrefix(text, "[") {
		var members []json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(text), &members))
		var gists []string
		for _, member := range members {
			gists = append(gists, gist(t, string(member)))
		}
		return batchOf(gists...)
	}
	var message struct {
		JSONRPC, Method    string
		ID, Params, Result json.RawMessage
		Error              *struct {
			Code int
			Data ErrorData
		}
	}
	require.NoError(t, json.Unmarshal([]byte(text), &message), text)
	require.Equal(t, "2.0", message.JSONRPC)
	switch {
	case message.Method != "":
		return fmt.Sprintf("%s %s", message.Method, message.Params)
	case message.Error != nil:
		return fmt.Sprintf("%s %d %s", message.ID, message.Error.Code, message.Error.Data.Kind)
	}
	return fmt.Sprintf("%s = %s", message.ID, message.Result)
}
