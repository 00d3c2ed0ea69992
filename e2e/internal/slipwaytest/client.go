package slipwaytest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// M is a JSON object.
type M = map[string]any

// Job spells out the wire contract again, so that a renamed field fails a test.
type Job struct {
	ID, Manager, Name, NativeID        string
	State, NativeState, Reason, Signal string
	Revision                           int
	ExitCode, Task                     *int
	Stale                              bool
	Nodes, Warnings                    []string
	Submitted, Started, Ended          time.Time
	Directory, Stdout, Stderr          string
	Tasks                              map[string]int
	Launch                             M
	Messages                           []struct {
		File, Severity, Message string
		Line                    int
	}
}

// Error is an error reply.
type Error struct {
	Code    int
	Message string
	Data    struct {
		Kind, Job string
		Problems  []struct {
			File, Key, Message string
			Line               int
		}
	}
}

// Message is anything that the service sends.
type Message struct {
	ID             *int
	Method         string
	Params, Result json.RawMessage
	Error          *Error
	// At is when it arrived.
	At time.Time `json:"-"`
}

// Client speaks to one slipway serve, a line at a time.
type Client struct {
	*Home
	Process *exec.Cmd
	stdin   io.WriteCloser
	stderr  bytes.Buffer
	ended   sync.Once

	sending sync.Mutex
	nextID  int

	mu       sync.Mutex
	arrived  *sync.Cond
	messages []Message
	replies  map[int]Message
	closed   bool
	answer   func(Prompt) string
}

// Serve starts the service. It is shut down at the end of the test.
func (h *Home) Serve() *Client {
	h.T.Helper()
	c := &Client{Home: h, Process: h.Command("serve"), replies: map[int]Message{}}
	c.arrived, c.Process.Stderr = sync.NewCond(&c.mu), &c.stderr
	stdout, err := c.Process.StdoutPipe()
	require.NoError(h.T, err)
	c.stdin, err = c.Process.StdinPipe()
	require.NoError(h.T, err)
	require.NoError(h.T, c.Process.Start())
	go c.read(stdout)
	h.T.Cleanup(c.Close)
	return c
}

// Serve starts the service of a new user, for a test that runs beside others.
func Serve(t *testing.T) *Client {
	t.Helper()
	return ParallelHome(t).Serve()
}

func (c *Client) read(stdout io.Reader) {
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		message := Message{At: time.Now()}
		if err == nil && json.Unmarshal(line, &message) != nil {
			c.T.Errorf("the service wrote %q", line)
		}
		c.mu.Lock()
		if message.Method == "auth/prompt" {
			go c.reply(message, c.answer)
		}
		c.closed = err != nil
		if message.ID != nil && message.Method == "" {
			c.replies[*message.ID] = message
		} else if !c.closed {
			c.messages = append(c.messages, message)
		}
		c.arrived.Broadcast()
		c.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// await waits until found holds, which runs under the lock.
func (c *Client) await(what string, found func() bool) {
	c.T.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	deadline := time.Now().Add(Timeout)
	defer time.AfterFunc(Timeout+time.Second, c.arrived.Broadcast).Stop()
	for !found() {
		require.False(c.T, c.closed || time.Now().After(deadline), "the service never sent %s", what)
		c.arrived.Wait()
	}
}

func (c *Client) end(how func()) {
	c.ended.Do(func() {
		how()
		c.await("the end of its output", func() bool { return c.closed })
		_ = c.Process.Wait()
		if logged := c.stderr.String(); strings.Contains(logged, "DATA RACE") || strings.Contains(logged, "panic") {
			c.T.Error(logged)
		} else if c.T.Failed() {
			c.T.Log(logged)
		}
	})
}

// Close shuts the service down.
func (c *Client) Close() { c.end(func() { c.Send("shutdown", nil) }) }

// CloseInput ends the service's input, and waits for it to exit.
func (c *Client) CloseInput() { c.end(func() { _ = c.stdin.Close() }) }

// Kill ends the service with SIGKILL.
func (c *Client) Kill() { c.end(func() { _ = c.Process.Process.Kill() }) }

// Send sends a request, and returns its id.
func (c *Client) Send(method string, params any) int {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.nextID++
	// If the service has gone, waiting for the reply says so.
	_ = json.NewEncoder(c.stdin).Encode(M{"jsonrpc": "2.0", "id": c.nextID, "method": method, "params": params})
	return c.nextID
}

// Notify sends a notification.
func (c *Client) Notify(method string, params any) {
	c.sending.Lock()
	defer c.sending.Unlock()
	require.NoError(c.T, json.NewEncoder(c.stdin).Encode(M{"jsonrpc": "2.0", "method": method, "params": params}))
}

// Reply waits for the reply to a request.
func (c *Client) Reply(id int) (reply Message) {
	c.T.Helper()
	c.await("a reply", func() (found bool) {
		reply, found = c.replies[id]
		return found
	})
	return reply
}

// ReplyOrEnd waits, for as long as it takes, for the reply to a request or for the end of the service.
func (c *Client) ReplyOrEnd(id int) (reply Message, replied bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		reply, replied = c.replies[id]
		if replied || c.closed {
			return reply, replied
		}
		c.arrived.Wait()
	}
}

// Result waits for a request to succeed.
func Result[T any](c *Client, id int) (result T) {
	c.T.Helper()
	reply := c.Reply(id)
	require.Nil(c.T, reply.Error)
	require.NoError(c.T, json.Unmarshal(reply.Result, &result))
	return result
}

// Call makes a request that must succeed.
func Call[T any](c *Client, method string, params any) T {
	c.T.Helper()
	return Result[T](c, c.Send(method, params))
}

// Do is Call for a result that is a job, or that does not matter.
func (c *Client) Do(method string, params M) Job {
	c.T.Helper()
	if strings.HasPrefix(method, "job/") {
		return Call[Job](c, method, params)
	}
	Call[any](c, method, params)
	return Job{}
}

// Fail makes a request that must fail with a kind of error.
func (c *Client) Fail(kind, method string, params any) *Error {
	c.T.Helper()
	reply := c.Reply(c.Send(method, params))
	require.NotNil(c.T, reply.Error, "%s gave %s", method, reply.Result)
	require.Equal(c.T, kind, reply.Error.Data.Kind, reply.Error.Message)
	return reply.Error
}

// Notified returns the first notification of a method, past or future, that matches.
func Notified[T any](c *Client, method string, matches func(T) bool) (params T, at time.Time) {
	c.T.Helper()
	next := 0
	c.await("the "+method+" that the test expects", func() bool {
		for ; next < len(c.messages); next++ {
			var candidate T
			message := c.messages[next]
			if message.Method == method && json.Unmarshal(message.Params, &candidate) == nil && matches(candidate) {
				params, at = candidate, message.At
				return true
			}
		}
		return false
	})
	return params, at
}

// Notifications returns the params of those that have arrived.
func Notifications[T any](c *Client, method string) (all []T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, message := range c.messages {
		var params T
		if message.Method == method && json.Unmarshal(message.Params, &params) == nil {
			all = append(all, params)
		}
	}
	return all
}

// Shell returns a launch that runs shell code, with further keys.
func Shell(code string, more ...M) M {
	return With(M{"program": "/bin/sh", "args": []string{"-c", code}}, more...)
}

// Submit submits a launch.
func (c *Client) Submit(launch M) Job {
	c.T.Helper()
	return c.Do("job/submit", M{"launch": launch})
}

// Ran is the result of job/run.
type Ran struct {
	Job                   Job
	Stdout, Stderr, Build string
	Truncated             bool
}

// RunJob runs a launch to its end.
func (c *Client) RunJob(launch M) Ran {
	c.T.Helper()
	return Call[Ran](c, "job/run", M{"launch": launch})
}

// Wait waits for a job's end.
func (c *Client) Wait(id string) Job {
	c.T.Helper()
	return c.Do("job/wait", M{"id": id})
}

// Changed returns the first job/changed of a job, past or future, that matches.
func (c *Client) Changed(id string, matches func(Job) bool) Job {
	c.T.Helper()
	job, _ := Notified(c, "job/changed", func(job Job) bool { return job.ID == id && matches(job) })
	return job
}

// Page is a page of output.
type Page struct {
	ID, Stream, Text   string
	Data               []byte
	Offset, Next, Size int64
	Done               bool
}

// Sees waits for text in a job's standard output, and returns all of that.
func (c *Client) Sees(id, text string) (all string) {
	c.T.Helper()
	Until(c.T, text, func() bool {
		page := Call[Page](c, "job/output", M{"id": id})
		all = page.Text
		if page.Done {
			require.Contains(c.T, all, text, Call[Page](c, "job/output", M{"id": id, "stream": "stderr"}).Text)
		}
		return strings.Contains(all, text)
	})
	return all
}

// End returns a job's end in a few words, such as "failed 3", "failed TERM timeout" or "cancelled".
func (j Job) End() string {
	parts := []string{j.State}
	if j.ExitCode != nil {
		code, _ := json.Marshal(j.ExitCode)
		parts = append(parts, string(code))
	}
	return strings.Join(strings.Fields(strings.Join(append(parts, j.Signal, j.Reason), " ")), " ")
}
