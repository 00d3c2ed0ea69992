package cli

import (
	"context"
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

	mu        sync.Mutex
	listeners map[string]func(json.RawMessage)
}

// replyError is an error reply.
type replyError struct{ wire *jsonrpc2.Error }

func (e replyError) Error() string { return e.wire.Message }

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
	requests, toService := io.Pipe()
	fromService, replies := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	c := &client{stop: stop, served: make(chan struct{}), listeners: map[string]func(json.RawMessage){}}
	go func() {
		defer close(c.served)
		_ = replies.CloseWithError(rpc.Serve(ctx, requests, replies, options))
	}()
	c.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewPlainObjectStream(pipes{fromService, toService}), c, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	a.client = c
	return c, nil
}

// Handle passes on notifications, in order.
func (c *client) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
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
	c, err := a.connect()
	if err != nil {
		return result, err
	}
	var encoded json.RawMessage
	err = c.conn.Call(ctx, method, arguments, &encoded)
	if reply, ok := err.(*jsonrpc2.Error); ok { //nolint:errorlint // The library does not wrap it.
		return result, replyError{reply}
	}
	if err != nil || encoded == nil {
		return result, err
	}
	err = json.Unmarshal(encoded, &result)
	return result, err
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
