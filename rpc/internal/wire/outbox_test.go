package wire

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var padding = strings.Repeat("x", 64<<10)

func TestNotificationsArriveInOrderWithReplies(t *testing.T) {
	session(t, func(c *client) {
		const count = 1000
		c.custom = func(context.Context, *Call) (any, error) {
			for i := range count {
				c.peer.Notify("changed", "job", i)
			}
			return nil, nil
		}
		c.send(request("1", "custom", ""))
		synctest.Wait()
		for i := range count {
			c.expect(fmt.Sprint("changed ", i))
		}
		c.expect("1 = null")
	})
}

func TestNewestNotificationSurvivesALargeBacklog(t *testing.T) {
	session(t, func(c *client) {
		c.send(one)
		c.expect("1 = null")
		for i := range 3 * noticeBacklog / len(padding) {
			c.peer.Notify("changed", "a", fmt.Sprint(i, padding))
		}
		c.peer.Notify("changed", "b", "b")
		c.peer.Notify("changed", "a", "newest")
		c.peer.Notify("other", "a", "other")
		c.stdin.Close()
		output, err := io.ReadAll(c.lines)
		require.NoError(c, err)
		require.Less(c, len(output), noticeBacklog+4*len(padding))
		require.Regexp(c, `"b"}\n.*"newest"}\n.*"other"}\n$`, string(output[len(output)-300:]))
	})
}

// flood makes the method "custom" stream for ever, and counts what it has sent.
func flood(c *client) *atomic.Int64 {
	sent := new(atomic.Int64)
	c.custom = func(_ context.Context, call *Call) (any, error) {
		call.AfterReply(func(ctx context.Context) {
			for c.peer.Stream(ctx, "text", padding) == nil {
				sent.Add(int64(len(padding)))
			}
		})
		return nil, nil
	}
	c.send(request("", "custom", ""))
	return sent
}

func TestStreamWaitsForTheClient(t *testing.T) {
	session(t, func(c *client) {
		sent := flood(c)
		<-time.After(time.Hour)
		before := sent.Load()
		require.InDelta(c, streamBacklog, before, float64(len(padding)))
		c.receive()
		c.receive()
		synctest.Wait()
		require.Greater(c, sent.Load(), before)
	})
}

func TestExitGivesUpOnAClientThatDoesNotRead(t *testing.T) {
	for name, start := range map[string]func(*client){
		"reply":  func(c *client) { c.send(one) },
		"stream": func(c *client) { flood(c) },
	} {
		t.Run(name, func(t *testing.T) {
			session(t, func(c *client) {
				start(c)
				<-time.After(time.Hour)
				c.stdin.Close()
				closed := time.Now()
				require.NoError(c, <-c.served)
				require.Equal(c, stallTimeout, time.Since(closed))
			})
		})
	}
}

func TestSlowClientGetsEverything(t *testing.T) {
	session(t, func(c *client) {
		c.send(request("1", "echo", `"`+padding+`"`))
		c.stdin.Close()
		var output strings.Builder
		for err := error(nil); err == nil; <-time.After(time.Second) {
			_, err = io.CopyN(&output, c.stdout, 1<<10)
		}
		require.Equal(c, `1 = "`+padding+`"`, gist(c.T, output.String()))
	})
}

func TestLargeBacklogHoldsNewRequests(t *testing.T) {
	for name, test := range map[string]struct {
		read   int64
		waited time.Duration
		want   error
	}{
		"until it drains":          {read: 1 << 20},
		"until the client is gone": {waited: stallTimeout, want: context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			session(t, func(c *client) {
				ran := make(chan error, 1)
				c.custom = func(ctx context.Context, _ *Call) (any, error) { ran <- ctx.Err(); return nil, nil }
				c.send(one)
				synctest.Wait()
				c.peer.out.put(make([]byte, replyBacklog), "")
				c.send(request("2", "custom", ""))
				synctest.Wait()
				require.Empty(c, ran)
				held := time.Now()
				_, err := io.CopyN(io.Discard, c.stdout, test.read)
				require.NoError(c, err)
				require.Equal(c, test.want, <-ran)
				require.Equal(c, test.waited, time.Since(held))
			})
		})
	}
}

func BenchmarkLargeReply(b *testing.B) {
	page := strings.Repeat("a line of output\n", 4<<10)
	dispatch := func(*Call) Work { return func(context.Context) (any, error) { return page, nil } }
	b.SetBytes(int64(len(page)))
	for b.Loop() {
		require.NoError(b, NewPeer(strings.NewReader(one), io.Discard).Serve(b.Context(), dispatch))
	}
}

func BenchmarkPipedRequests(b *testing.B) {
	input := strings.Repeat(request("1", "echo", `{"id":"job"}`)+"\n", 500)
	for b.Loop() {
		require.NoError(b, NewPeer(strings.NewReader(input), io.Discard).Serve(b.Context(), methods))
	}
}
