package slipwaytest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"
)

// Packet is a response or an event of the Debug Adapter Protocol.
type Packet struct {
	Seq                  int
	RequestSeq           int `json:"request_seq"`
	Type, Event, Message string
	Success              bool
	Body                 json.RawMessage
}

// Adapter is a client of one debug session.
type Adapter struct {
	T testing.TB
	// Process is nil for a session of debug/open.
	Process *exec.Cmd
	out     io.WriteCloser
	stderr  bytes.Buffer
	ended   sync.Once

	mu      sync.Mutex
	arrived *sync.Cond
	seq     int
	packets []Packet
	// taken holds the places of the events that Event has returned.
	taken  map[int]bool
	closed bool
}

// Adapter starts slipway dap, and initializes it.
func (h *Home) Adapter() *Adapter {
	h.T.Helper()
	a := &Adapter{T: h.T, Process: h.Command("dap")}
	a.Process.Stderr = &a.stderr
	stdout, err := a.Process.StdoutPipe()
	require.NoError(h.T, err)
	stdin, err := a.Process.StdinPipe()
	require.NoError(h.T, err)
	require.NoError(h.T, a.Process.Start())
	return a.begin(stdout, stdin)
}

// Open starts a session in the service itself.
func (c *Client) Open() *Adapter {
	c.T.Helper()
	conn, err := net.Dial("unix", Call[struct{ Address string }](c, "debug/open", nil).Address)
	require.NoError(c.T, err)
	return (&Adapter{T: c.T}).begin(conn, conn)
}

func (a *Adapter) begin(in io.Reader, out io.WriteCloser) *Adapter {
	a.out, a.arrived, a.taken = out, sync.NewCond(&a.mu), map[int]bool{}
	go func() {
		for reader, closed := bufio.NewReader(in), false; !closed; {
			var packet Packet
			text, err := dap.ReadBaseMessage(reader)
			closed = err != nil
			a.mu.Lock()
			if !closed && (json.Unmarshal(text, &packet) != nil || packet.Seq != len(a.packets)+1) {
				a.T.Errorf("the adapter wrote %q", text)
			}
			if packet.Event == "stopped" && !bytes.Contains(packet.Body, []byte(`"allThreadsStopped":`)) {
				a.T.Errorf("Eclipse's client needs allThreadsStopped in %s", text)
			}
			a.packets, a.closed = append(a.packets, packet), closed
			a.arrived.Broadcast()
			a.mu.Unlock()
		}
	}()
	a.T.Cleanup(a.Close)
	a.Do("initialize", M{"adapterID": "slipway", "supportsProgressReporting": true})
	return a
}

func (a *Adapter) await(what string, found func() bool) {
	a.T.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	deadline := time.Now().Add(Timeout)
	defer time.AfterFunc(Timeout+time.Second, a.arrived.Broadcast).Stop()
	for !found() {
		if a.closed || time.Now().After(deadline) {
			require.FailNow(a.T, "the adapter never sent "+what, a.output(""))
		}
		a.arrived.Wait()
	}
}

func (a *Adapter) end(how func()) {
	a.ended.Do(func() {
		how()
		a.await("the end of its output", func() bool { return a.closed })
		if a.Process != nil {
			_ = a.Process.Wait()
		}
		logged := a.stderr.String() + a.Output("")
		if strings.Contains(logged, "DATA RACE") || strings.Contains(logged, "panic") {
			a.T.Error(logged)
		} else if a.T.Failed() {
			a.T.Log(logged)
		}
	})
}

// Close leaves as an editor that has crashed would, and waits for the adapter's end.
func (a *Adapter) Close() { a.end(func() { _ = a.out.Close() }) }

// Kill ends the adapter with SIGKILL.
func (a *Adapter) Kill() { a.end(func() { _ = a.Process.Process.Kill() }) }

// Send sends a request, and returns its number.
func (a *Adapter) Send(command string, arguments any) int {
	a.mu.Lock()
	a.seq++
	seq := a.seq
	a.mu.Unlock()
	text, err := json.Marshal(M{"seq": seq, "type": "request", "command": command, "arguments": arguments})
	require.NoError(a.T, err)
	a.Write(text)
	return seq
}

// Write sends any message. If the adapter has gone, waiting for an answer says so.
func (a *Adapter) Write(text []byte) { _ = dap.WriteBaseMessage(a.out, text) }

// Response waits for the response to a request.
func (a *Adapter) Response(seq int) (response Packet) {
	a.T.Helper()
	a.await("a response", func() bool {
		for _, response = range a.packets {
			if response.Type == "response" && response.RequestSeq == seq {
				return true
			}
		}
		return false
	})
	return response
}

// Body waits for a request to succeed.
func Body[T any](a *Adapter, seq int) (body T) {
	a.T.Helper()
	response := a.Response(seq)
	require.True(a.T, response.Success, "%s\n%s", response.Message, a.Output(""))
	if response.Body != nil {
		require.NoError(a.T, json.Unmarshal(response.Body, &body))
	}
	return body
}

// Ask makes a request that must succeed.
func Ask[T any](a *Adapter, command string, arguments any) T {
	a.T.Helper()
	return Body[T](a, a.Send(command, arguments))
}

// Do is Ask for a body that does not matter.
func (a *Adapter) Do(command string, arguments any) {
	a.T.Helper()
	Ask[any](a, command, arguments)
}

// Fail makes a request that must fail, and returns its message.
func (a *Adapter) Fail(command string, arguments any) string {
	a.T.Helper()
	response := a.Response(a.Send(command, arguments))
	require.False(a.T, response.Success, "%s gave %s", command, response.Body)
	return response.Message
}

// Event takes the first event of a name, past or future, that matches and has not been taken. matches may be nil.
func Event[T any](a *Adapter, name string, matches func(T) bool) (body T) {
	a.T.Helper()
	next, terminated := 0, false
	a.await("the "+name+" that the test expects", func() bool {
		for ; next < len(a.packets); next++ {
			var candidate T
			packet := a.packets[next]
			terminated = terminated || (packet.Event == "terminated" && !a.taken[next])
			if packet.Event != name || a.taken[next] {
				continue
			}
			decoded := packet.Body == nil || json.Unmarshal(packet.Body, &candidate) == nil
			if decoded && (matches == nil || matches(candidate)) {
				body, a.taken[next] = candidate, true
				return true
			}
		}
		require.False(a.T, terminated, "the session ended without the %s that the test expects\n%s", name, a.output(""))
		return false
	})
	return body
}

// Output returns the output of a category so far, or of all.
func (a *Adapter) Output(category string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.output(category)
}

func (a *Adapter) output(category string) string {
	var all strings.Builder
	for _, packet := range a.packets {
		var body dap.OutputEventBody
		if packet.Event != "output" || json.Unmarshal(packet.Body, &body) != nil {
			continue
		}
		if category == "" || category == body.Category {
			all.WriteString(body.Output)
		}
	}
	return all.String()
}

// Sees waits for text in the output.
func (a *Adapter) Sees(text string) {
	a.T.Helper()
	a.await("the output "+text, func() bool { return strings.Contains(a.output(""), text) })
}
