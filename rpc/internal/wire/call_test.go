package wire

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDispatchIsInOrderOfArrival(t *testing.T) {
	input := strings.Join([]string{request("1", "a", ""), request("", "$/ignored", ""),
		batchOf(request("2", "b", ""), request("", "c", "")), request("3", "d", "")}, "\n")
	var order string
	require.NoError(t, NewPeer(strings.NewReader(input), io.Discard).Serve(t.Context(), func(call *Call) Work {
		order += call.Method
		return succeed
	}))
	require.Equal(t, "abcd", order)
}

func TestCancelRequest(t *testing.T) {
	session(t, func(c *client) {
		c.send(request(`"1"`, "wait", ""))
		c.send(request("1", "wait", ""))
		c.send(request("1", "wait", ""))
		c.send(request("", "$/cancelRequest", `{"id":1}`))
		c.expect("1 -32800 cancelled", "1 -32800 cancelled")
		c.send(two)
		c.expect("2 = null")
		c.send(request("", "$/cancelRequest", `{"id":"\u0031"}`))
		c.expect(`"1" -32800 cancelled`)
	})
}

func TestProgress(t *testing.T) {
	progress := func(kind, message string) string {
		return `$/progress {"token":"p","value":{"kind":"` + kind + `","title":"","message":"` + message + `"}}`
	}
	for name, test := range map[string]struct {
		steps []time.Duration // before "a", "b", "c" and the reply
		want  []string
	}{
		"quick": {[]time.Duration{0, 0, 0, 249}, nil},
		"slow": {[]time.Duration{100, 100, 100, 0},
			[]string{progress("begin", "b"), progress("report", "c"), progress("end", "c")}},
		"late to say": {[]time.Duration{300, 0, 0, 0},
			[]string{progress("begin", "a"), progress("report", "b"), progress("report", "c"), progress("end", "c")}},
	} {
		t.Run(name, func(t *testing.T) {
			session(t, func(c *client) {
				c.custom = func(_ context.Context, call *Call) (any, error) {
					for i, message := range []string{"a", "b", "c"} {
						<-time.After(test.steps[i] * time.Millisecond)
						call.Progress(message)
					}
					<-time.After(test.steps[3] * time.Millisecond)
					call.AfterReply(func(context.Context) { <-time.After(time.Second); call.Progress("too late") })
					return nil, nil
				}
				c.send(request(`"p"`, "custom", ""))
				c.send(request("", "custom", ""))
				c.stdin.Close()
				c.expect(append(test.want, `"p" = null`)...)
				c.exits()
			})
		})
	}
}

func TestProgressHasTheClientsTokenAndTypedFields(t *testing.T) {
	session(t, func(c *client) {
		c.custom = func(_ context.Context, call *Call) (any, error) {
			call.Report(Activity{Message: "copying", Copying: &Copying{Done: 1, Total: 2}})
			<-time.After(time.Second)
			return call.Params, nil
		}
		c.send(request("1", "custom", `{"workDoneToken":"<t>","id":"job"}`))
		const rest = `,"message":"copying","copying":{"done":1,"total":2}}}`
		c.expect(
			`$/progress {"token":"<t>","value":{"kind":"begin","title":""`+rest,
			`$/progress {"token":"<t>","value":{"kind":"end","title":""`+rest,
			`1 = {"id":"job"}`,
		)
	})
}

func TestAfterReplyWaitsForItsBatchAndDrainsAtEndOfInput(t *testing.T) {
	session(t, func(c *client) {
		c.custom = func(_ context.Context, call *Call) (any, error) {
			call.AfterReply(func(ctx context.Context) {
				_ = c.peer.Stream(ctx, "text", 1)
				<-c.peer.InputEnded()
				<-time.After(time.Minute)
				_ = c.peer.Stream(ctx, "text", 2)
			})
			return nil, nil
		}
		c.send(batchOf(request("1", "custom", ""), request("2", "wait", "")))
		synctest.Wait()
		c.send(request("", "$/cancelRequest", `{"id":2}`))
		c.expect("[1 = null,2 -32800 cancelled]", "text 1")
		c.stdin.Close()
		c.expect("text 2")
		c.exits()
	})
}

func TestAfterReplyNeedsSuccess(t *testing.T) {
	session(t, func(c *client) {
		c.custom = func(_ context.Context, call *Call) (any, error) {
			call.AfterReply(func(context.Context) { c.Error("it ran") })
			return nil, errors.New("no")
		}
		c.send(request("1", "custom", ""))
		c.stdin.Close()
		c.expect("1 -32603 internal")
		c.exits()
	})
}
