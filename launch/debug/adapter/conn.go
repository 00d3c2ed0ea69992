package adapter

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	godap "github.com/google/go-dap"
)

// ErrEnded is the answer to any request once the process has closed its connection.
var ErrEnded = errors.New("the process has ended, or has left the debugger")

// object is the arguments of a request.
type object = map[string]any

// message is a response or an event.
type message struct {
	Type       string          `json:"type"`
	Event      string          `json:"event"`
	RequestSeq int             `json:"request_seq"`
	Success    bool            `json:"success"`
	Message    string          `json:"message"`
	Body       json.RawMessage `json:"body"`
}

// conn is the client's end of a DAP connection.
type conn struct {
	stream io.ReadWriteCloser
	// ended closes when the adapter's output has.
	ended chan struct{}
	// arrived has a value if there may be events to take.
	arrived chan struct{}
	writing sync.Mutex

	mu      sync.Mutex
	lastSeq int
	pending map[int]chan message
	events  []message
}

func newConn(stream io.ReadWriteCloser) *conn {
	c := &conn{
		stream:  stream,
		ended:   make(chan struct{}),
		arrived: make(chan struct{}, 1),
		pending: map[int]chan message{},
	}
	go c.read()
	return c
}

// read never waits for whoever takes the events, since that one waits for responses.
func (c *conn) read() {
	defer close(c.ended)
	input := bufio.NewReader(c.stream)
	for {
		text, err := godap.ReadBaseMessage(input)
		if err != nil {
			return
		}
		var m message
		if json.Unmarshal(text, &m) == nil {
			c.route(m)
		}
	}
}

func (c *conn) route(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Type == "event" {
		c.events = append(c.events, m)
		select {
		case c.arrived <- struct{}{}:
		default:
		}
	} else if waiter := c.pending[m.RequestSeq]; waiter != nil {
		delete(c.pending, m.RequestSeq)
		waiter <- m
	}
}

// eachEvent passes on the events in order, until the connection ends.
func (c *conn) eachEvent(take func(message)) {
	for last := false; !last; {
		select {
		case <-c.arrived:
		case <-c.ended:
			last = true
		}
		c.mu.Lock()
		events := c.events
		c.events = nil
		c.mu.Unlock()
		for _, event := range events {
			take(event)
		}
	}
}

// send sends a request, and returns the channel for its response, which nobody need read.
func (c *conn) send(command string, arguments object) (<-chan message, error) {
	response := make(chan message, 1)
	c.mu.Lock()
	c.lastSeq++
	seq := c.lastSeq
	c.pending[seq] = response
	c.mu.Unlock()
	text, err := json.Marshal(object{"seq": seq, "type": "request", "command": command, "arguments": arguments})
	if err != nil {
		return nil, err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if godap.WriteBaseMessage(c.stream, text) != nil {
		return nil, ErrEnded
	}
	return response, nil
}

// ask sends a request, and returns the body of its response.
func ask[B any](ctx context.Context, c *conn, command string, arguments object) (body B, err error) {
	response, err := c.send(command, arguments)
	if err != nil {
		return body, err
	}
	select {
	case m := <-response:
		if !m.Success {
			return body, errors.New(strings.TrimSpace(m.Message))
		}
		if len(m.Body) > 0 {
			err = json.Unmarshal(m.Body, &body)
		}
		return body, err
	case <-c.ended:
		return body, ErrEnded
	case <-ctx.Done():
		return body, ctx.Err()
	}
}

// do is ask for a request whose response has nothing to tell.
func (c *conn) do(ctx context.Context, command string, arguments object) error {
	_, err := ask[json.RawMessage](ctx, c, command, arguments)
	return err
}
