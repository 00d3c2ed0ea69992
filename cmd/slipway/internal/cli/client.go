package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"log"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/rpc"
)

// params is the params of a request.
type params = map[string]any

// client is a connection to a service in this process.
type client struct {
	conn *jsonrpc2.Conn
	// stop cancels what the service is waiting for, and served closes when it has ended.
	stop   context.CancelFunc
	served chan struct{}
	logins *logins
	// command ends when the user has stopped the command.
	command context.Context

	mu        sync.Mutex
	listeners map[string]func(json.RawMessage)
	// pages takes the pages of the latest job/follow.
	pages chan rpc.Outputted
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// connect starts the service on first use.
func (a *app) connect() (*client, error) {
	if a.client != nil {
		return a.client, nil
	}
	options, err := a.options()
	if err != nil {
		return nil, err
	}
	options.Prompts = !a.completing
	requests, toService := io.Pipe()
	fromService, replies := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	c := &client{
		stop:      stop,
		served:    make(chan struct{}),
		logins:    newLogins(),
		command:   a.ctx,
		listeners: map[string]func(json.RawMessage){},
	}
	options.SendPage = c.passPage
	go func() {
		defer close(c.served)
		_ = replies.CloseWithError(rpc.Serve(ctx, requests, replies, options))
	}()
	stream := jsonrpc2.NewPlainObjectStream(pipes{fromService, toService})
	c.conn = jsonrpc2.NewConn(context.Background(), stream, c, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	a.client = c
	return c, nil
}

// Handle passes on notifications, in order, and answers prompts.
func (c *client) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	switch request.Method {
	case "auth/prompt":
		prompt := c.logins.begin(*request.Params)
		go func() {
			answer := c.logins.terminal.ask(c.command, prompt)
			_ = conn.Reply(ctx, request.ID, rpc.Answer{Answer: answer})
		}()
	case "manager/changed":
		c.logins.settle(*request.Params)
	}
	c.mu.Lock()
	listener := c.listeners[request.Method]
	c.mu.Unlock()
	if listener != nil && request.Params != nil {
		listener(*request.Params)
	}
}

// expectPages returns the channel on which the pages of job/follow come from now on, all before its reply.
func (c *client) expectPages() <-chan rpc.Outputted {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages = make(chan rpc.Outputted)
	return c.pages
}

func (c *client) passPage(ctx context.Context, page rpc.Outputted) error {
	c.mu.Lock()
	pages := c.pages
	c.mu.Unlock()
	if pages == nil {
		// The verb call prints only the result.
		return nil
	}
	select {
	case pages <- page:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *client) close() {
	c.stop()
	<-c.served
	c.logins.terminal.restore()
}

// callOrCancel calls a method whose result is not needed. If ctx ends first, the service is told to stop working on it.
func (c *client) callOrCancel(ctx context.Context, method string, arguments any) error {
	id := jsonrpc2.ID{Str: rand.Text(), IsString: true}
	err := c.conn.Call(ctx, method, arguments, nil, jsonrpc2.PickID(id))
	if ctx.Err() != nil {
		_ = c.conn.Notify(context.WithoutCancel(ctx), "$/cancelRequest", params{"id": id})
	}
	return asReplyError(err)
}

// listen passes the params of each notification of a method to receive, in place of any earlier listener.
// receive must not wait for a reply.
func listen[T any](a *app, method string, receive func(T)) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[method] = func(encoded json.RawMessage) {
		var decoded T
		if json.Unmarshal(encoded, &decoded) == nil {
			receive(decoded)
		}
	}
	return nil
}

// callWithin calls a method, and gives up when ctx ends.
func callWithin[T any](ctx context.Context, a *app, method string, arguments any) (result T, err error) {
	// The connection would send the request all the same, and only not wait for its reply.
	if err := ctx.Err(); err != nil {
		return result, err
	}
	c, err := a.connect()
	if err != nil {
		return result, err
	}
	var encoded json.RawMessage
	err = c.conn.Call(ctx, method, arguments, &encoded)
	// These two methods do not wait for a login, and would show as stale what is about to be known.
	if (method == "job/list" || method == "job/get") && err == nil && c.logins.await(ctx) {
		err = c.conn.Call(ctx, method, arguments, &encoded)
	}
	if err != nil || encoded == nil {
		return result, asReplyError(err)
	}
	err = json.Unmarshal(encoded, &result)
	return result, err
}

// call calls a method, and gives up at a signal.
func call[T any](a *app, method string, arguments any) (T, error) {
	return callWithin[T](a.ctx, a, method, arguments)
}

// show calls a method, and prints its result as JSON or through write.
func show[T any](a *app, method string, arguments any, write func(T) error) (result T, err error) {
	encoded, err := call[json.RawMessage](a, method, arguments)
	if err != nil {
		return result, err
	}
	return present(a, encoded, write)
}

// present prints a result as JSON or through write, and returns it.
func present[T any](a *app, encoded json.RawMessage, write func(T) error) (result T, err error) {
	if err := json.Unmarshal(encoded, &result); err != nil {
		return result, err
	}
	if a.json {
		return result, printJSON(encoded)
	}
	return result, write(result)
}
