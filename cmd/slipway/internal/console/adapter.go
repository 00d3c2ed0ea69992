package console

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/google/go-dap"

	"slipway/definitions/fault"
)

// object is a request's arguments, or a part of them.
type object = map[string]any

// errInterrupted is the end of a command that Ctrl-C has cut short.
var errInterrupted = errors.New("interrupted")

// message is a response or an event.
type message struct {
	Type, Event, Message string
	RequestSeq           int `json:"request_seq"`
	Success              bool
	Body                 json.RawMessage
}

// adapter is the connection to the debug adapter.
type adapter struct {
	conn     io.ReadWriteCloser
	messages chan message
	// gone is whether messages has been found closed.
	gone bool
	seq  int
	// responses has a key for each request that somebody waits for, and its value once that has come.
	responses map[int]*message
}

func newAdapter(conn io.ReadWriteCloser) *adapter {
	a := &adapter{conn: conn, messages: make(chan message, 256), responses: map[int]*message{}}
	go func() {
		defer close(a.messages)
		for in := bufio.NewReader(conn); ; {
			text, err := dap.ReadBaseMessage(in)
			var m message
			if err != nil || json.Unmarshal(text, &m) != nil {
				return
			}
			a.messages <- m
		}
	}()
	return a
}

func (a *adapter) close() {
	_ = a.conn.Close()
	for range a.messages { //nolint:revive // The reader ends once its last message has been taken.
	}
}

// send sends a request, and returns its number. A broken connection shows in messages.
func (a *adapter) send(command string, arguments object) int {
	a.seq++
	text, _ := json.Marshal(object{"seq": a.seq, "type": "request", "command": command, "arguments": arguments})
	_ = dap.WriteBaseMessage(a.conn, text)
	return a.seq
}

// RequestError is the adapter's refusal of a request.
type RequestError struct {
	Message string
	// Conflict is set if a sync or a build was refused, and can be made to go ahead.
	Conflict *fault.Clash
	// Advice is the next step that Message recommends, if any.
	Advice *fault.Advice
}

func (e *RequestError) Error() string { return e.Message }

func (m *message) refusal() error {
	if m.Message == "cancelled" {
		return errInterrupted
	}
	var body struct {
		Error    struct{ Format string }
		Conflict *fault.Clash
		Advice   *fault.Advice
	}
	_ = json.Unmarshal(m.Body, &body)
	if m.Message == "notStopped" {
		return &RequestError{Message: cmp.Or(body.Error.Format, m.Message)}
	}
	return &RequestError{Message: m.Message, Conflict: body.Conflict, Advice: body.Advice}
}

// request sends a request at once, and returns the function that waits for its body. So requests for many ranks
// share one round trip. Ctrl-C cancels the request, and stays in c.interrupted for the command to see.
func request[T any](c *Console, command string, arguments object) func() (T, error) {
	seq := c.adapter.send(command, arguments)
	c.adapter.responses[seq] = nil
	return func() (body T, err error) {
		defer delete(c.adapter.responses, seq)
		for cancelled := false; c.adapter.responses[seq] == nil; {
			if c.interrupted && !cancelled {
				cancelled = true
				c.adapter.send("cancel", object{"requestId": seq})
			}
			if _, err := c.wait(nil, false); err != nil {
				return body, err
			}
		}
		response := c.adapter.responses[seq]
		if !response.Success {
			return body, response.refusal()
		}
		if len(response.Body) > 0 {
			err = json.Unmarshal(response.Body, &body)
		}
		return body, err
	}
}

func call[T any](c *Console, command string, arguments object) (T, error) {
	return request[T](c, command, arguments)()
}

// do is call for a request whose response has nothing more to say.
func (c *Console) do(command string, arguments object) error {
	_, err := call[struct{}](c, command, arguments)
	return err
}
