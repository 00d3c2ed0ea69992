package wire

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEndOfInputCancelsNothing(t *testing.T) {
	session(t, func(c *client) {
		c.custom = func(ctx context.Context, _ *Call) (any, error) { <-time.After(time.Hour); return 7, ctx.Err() }
		c.send(request("1", "custom", ""))
		c.stdin.Close()
		c.expect("1 = 7")
		c.exits()
	})
}

func TestUnreadableInput(t *testing.T) {
	broken := errors.New("broken")
	require.ErrorIs(t, NewPeer(iotest.ErrReader(broken), io.Discard).Serve(t.Context(), methods), broken)
}

func TestStopping(t *testing.T) {
	shutdown := request("9", "shutdown", "")
	for name, test := range map[string]struct {
		input string // none is a signal
		want  []string
	}{
		"signal":       {},
		"shutdown":     {shutdown + "\n" + two, []string{"9 = null"}},
		"notification": {request("", "shutdown", ""), nil},
		"in a batch":   {batchOf(shutdown, request("3", "wait", "")), []string{"[9 = null,3 -32800 cancelled]"}},
	} {
		t.Run(name, func(t *testing.T) {
			session(t, func(c *client) {
				c.custom = func(_ context.Context, call *Call) (any, error) {
					call.AfterReply(func(ctx context.Context) { <-ctx.Done() })
					return nil, nil
				}
				c.send(request("", "custom", ""))
				c.send(request("1", "wait", ""))
				c.stillServes()
				if test.input == "" {
					c.signal()
				} else {
					c.send(test.input)
				}
				c.expect(append([]string{"1 -32800 cancelled"}, test.want...)...)
				c.exits()
			})
		})
	}
}

func TestRequestsStillRunWhenOutputIsClosed(t *testing.T) {
	session(t, func(c *client) {
		ran := make(chan error, 1)
		c.custom = func(ctx context.Context, _ *Call) (any, error) { ran <- ctx.Err(); return nil, nil }
		c.send(request("1", "wait", ""))
		c.stdout.Close()
		c.send(two)
		c.stillServes()
		c.send(request("3", "custom", ""))
		require.ErrorIs(c, <-ran, context.Canceled)
		c.stdin.Close()
		c.exits()
	})
}

func TestAsk(t *testing.T) {
	const cancelled = `"r" -32800 cancelled`
	for name, test := range map[string]struct{ input, want string }{
		"answered":     {`{"jsonrpc":"2.0","id":1,"result":"yes"}`, `"r" = "yes"`},
		"in a batch":   {`[{"jsonrpc":"2.0","id":1,"result":"yes","error":null}]`, `"r" = "yes"`},
		"refused":      {`{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}}`, `"r" -32603 internal`},
		"malformed":    {`{"jsonrpc":"2.0","id":1,"error":"no"}`, `"r" -32603 internal`},
		"wrong type":   {`{"jsonrpc":"2.0","id":1,"result":7}`, `"r" -32603 internal`},
		"wrong id":     {`{"jsonrpc":"2.0","id":2,"result":"yes"}`, cancelled},
		"end of input": {"", cancelled},
	} {
		t.Run(name, func(t *testing.T) {
			session(t, func(c *client) {
				c.custom = func(ctx context.Context, _ *Call) (any, error) {
					var answer string
					err := c.peer.Ask(ctx, "auth/prompt", []string{"<otp>"}, &answer)
					return answer, err
				}
				c.send(request(`"r"`, "custom", ""))
				require.Equal(c, `{"jsonrpc":"2.0","id":1,"method":"auth/prompt","params":["<otp>"]}`, c.receive())
				c.send(test.input)
				c.stdin.Close()
				c.expect(test.want)
				<-c.peer.InputEnded()
				require.Error(c, c.peer.Ask(c.Context(), "auth/prompt", nil, nil))
				c.exits()
			})
		})
	}
}

func TestAQuestionIsWithdrawnWhenItsContextEnds(t *testing.T) {
	session(t, func(c *client) {
		c.custom = func(ctx context.Context, _ *Call) (any, error) { return nil, c.peer.Ask(ctx, "auth/prompt", nil, nil) }
		c.send(request(`"r"`, "custom", ""))
		require.Contains(c, c.receive(), `"id":1,"method":"auth/prompt"`)
		c.send(request("", "$/cancelRequest", `{"id":"r"}`))
		require.JSONEq(c, `{"jsonrpc":"2.0","method":"$/cancelRequest","params":{"id":1}}`, c.receive())
		c.expect(`"r" -32800 cancelled`)
		c.send(`{"jsonrpc":"2.0","id":1,"error":{"code":-32800,"message":"cancelled"}}`)
		c.stillServes()
		c.stdin.Close()
		c.exits()
	})
}

func TestNotifyOutsideTheConversationIsDropped(t *testing.T) {
	session(t, func(c *client) {
		c.peer.Notify("early", "", nil)
		c.send(one)
		c.expect("1 = null")
		c.stdin.Close()
		c.exits()
		c.peer.Notify("late", "", nil)
		synctest.Wait()
		require.ErrorIs(c, c.peer.Stream(c.Context(), "late", nil), errGone)
	})
}
