package adapter

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"testing"

	godap "github.com/google/go-dap"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

// answerAll gives each request the body for its command, and refuses it if that is not JSON.
func answerAll(stream net.Conn, bodies map[string]string) {
	input := bufio.NewReader(stream)
	for {
		text, err := godap.ReadBaseMessage(input)
		var request godap.Request
		if err != nil || json.Unmarshal(text, &request) != nil {
			return
		}
		outcome := `"success":false,"message":"refused"`
		if body := bodies[request.Command]; json.Valid([]byte(body)) {
			outcome = `"success":true,"body":` + body
		}
		_ = godap.WriteBaseMessage(stream, fmt.Appendf(nil, `{"type":"response","request_seq":%d,%s}`, request.Seq, outcome))
	}
}

// Whatever an adapter says of a stop, the session gets threads and frames that it can ask about, within its bounds.
func FuzzReplies(f *testing.F) {
	const (
		threads = `{"threads":[{"id":7,"name":"main"},{"id":3,"name":"worker"}]}`
		frames  = `{"stackFrames":[{"id":1,"name":"sleep","presentationHint":"subtle","source":{"path":"<string>"}},` +
			`{"id":2,"name":"solve","line":4,"source":{"path":"/src/../a.py"}}]}`
		// This answers scopes, variables and exceptionInfo.
		others = `{"scopes":[{"name":"Locals","variablesReference":1}],"exceptionId":"KeyError","breakMode":"unhandled",` +
			`"variables":[{"name":"n","value":"3","presentationHint":{"kind":"argument"}}]}`
	)
	f.Add(`{"reason":"exception","threadId":3}`, threads, frames, others)
	f.Add(`{"reason":"breakpoint","threadId":9,"hitBreakpointIds":[1]}`, threads, `null`, `[]`)
	f.Add(`{"reason":"pause"}`, `{"threads":[]}`, frames, `{`)
	f.Fuzz(func(t *testing.T, stopped, threads, frames, others string) {
		// An answer that is nested too deeply for package json would never arrive.
		if len(threads)+len(frames)+len(others) > 10_000 {
			return
		}
		own, adapters := net.Pipe()
		defer own.Close()
		go answerAll(adapters, map[string]string{
			"threads": threads, "stackTrace": frames, "scopes": others, "variables": others, "exceptionInfo": others,
		})
		var told *gdb.Stop
		d := New(Options{}, func(event gdb.Event) { told = event.Stopped })
		d.conn, d.started = newConn(own), true
		d.handle(message{Event: "stopped", Body: json.RawMessage(stopped)})
		_, stop := d.State()
		require.Equal(t, told, stop)
		if stop == nil {
			return
		}
		for _, thread := range slices.Concat(stop.Threads, []gdb.Thread{{ID: stop.Thread}}) {
			_, err := d.threadID(thread.ID)
			require.NoError(t, err)
		}
		require.Empty(t, stop.Hit, "no breakpoint was set")
		if stop.Top == nil {
			return
		}
		require.LessOrEqual(t, len(stop.Top.Frames), topFrames)
		require.Less(t, stop.Frame, max(len(stop.Top.Frames), 1))
		for _, frame := range stop.Top.Frames {
			require.True(t, frame.File == "" || filepath.IsAbs(frame.File) && frame.File == filepath.Clean(frame.File))
		}
		d.AddVariables(t.Context(), stop.Top)
		for _, v := range stop.Top.Variables {
			require.LessOrEqual(t, len([]rune(v.Value)), 200+len("..."))
		}
	})
}
