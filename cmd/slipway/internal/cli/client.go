package cli

import (
	"context"
	"encoding/json"
	"errors"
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
	// patient ends when the user has stopped the command.
	patient context.Context

	mu        sync.Mutex
	listeners map[string]func(json.RawMessage)
}

// replyError is an error reply.
type replyError struct{ wire *jsonrpc2.Error }

func (e replyError) Error() string { return e.wire.Message }

// dataOf returns the kind of an error reply, and the job that it is about, if any.
func dataOf(err error) (data struct{ Kind, Job string }) {
	if reply, ok := errors.AsType[replyError](err); ok && reply.wire.Data != nil {
		_ = json.Unmarshal(*reply.wire.Data, &data)
	}
	return data
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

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
	c := &client{stop: stop, served: make(chan struct{}), logins: newLogins(), patient: a.ctx, listeners: map[string]func(json.RawMessage){}}
	go func() {
		defer close(c.served)
		_ = replies.CloseWithError(rpc.Serve(ctx, requests, replies, options))
	}()
	c.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewPlainObjectStream(pipes{fromService, toService}), c, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	a.client = c
	return c, nil
}

// Handle passes on notifications, in order, and answers prompts.
func (c *client) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	switch request.Method {
	case "auth/prompt":
		prompt := c.logins.begin(*request.Params)
		go func() { _ = conn.Reply(ctx, request.ID, rpc.Answer{Answer: c.logins.answer(c.patient, prompt)}) }()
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

func (c *client) close() {
	c.stop()
	<-c.served
	c.logins.setRestore(nil)
}

// listen has a notification's params passed to receive, which must not wait for a reply.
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
	// These do not wait for a login, and would show as stale what is about to be known.
	if (method == "job/list" || method == "job/get") && err == nil && c.logins.await(ctx) {
		err = c.conn.Call(ctx, method, arguments, &encoded)
	}
	if err != nil || encoded == nil {
		return result, inWords(err)
	}
	err = json.Unmarshal(encoded, &result)
	return result, err
}

// inWords gives an error reply the service's own message.
func inWords(err error) error {
	if reply, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return replyError{reply}
	}
	return err
}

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

func present[T any](a *app, encoded json.RawMessage, write func(T) error) (result T, err error) {
	switch err = json.Unmarshal(encoded, &result); {
	case err != nil:
		return result, err
	case a.json:
		return result, printJSON(encoded)
	}
	return result, write(result)
}
