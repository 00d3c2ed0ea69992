package sharedlogin

import (
	"bytes"
	"context"
	"io"
	"sync"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

// call is the holder's side of a call.
type call struct {
	// ctx ends when the user closes the channel, or dies.
	ctx     context.Context
	user    *user
	request request
	// channel has the input that follows the request, and takes the output.
	channel ssh.Channel

	// mu also keeps two replies apart.
	mu       sync.Mutex
	terminal host.Terminal
}

// reply fails only if the user has gone, which ctx tells.
func (c *call) reply(r reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = c.channel.Stderr().Write(encode(r))
}

func (h *holder) serveCall(u *user, offered ssh.NewChannel) {
	channel, requests, err := offered.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c := &call{ctx: ctx, user: u, channel: channel}
	go func() {
		defer cancel()
		for request := range requests {
			c.serveTerminalRequest(request)
		}
	}()
	var source io.Reader = channel
	if small := offered.ExtraData(); len(small) > 0 {
		source = bytes.NewReader(small)
	}
	c.request, err = decode[request](source)
	if err == nil {
		c.reply(h.dispatch(offered.ChannelType(), c))
	}
}

func (h *holder) dispatch(method string, c *call) reply {
	switch method {
	case openMethod:
		return h.open(c)
	case learnMethod:
		return h.learn(c)
	}
	h.mu.Lock()
	machine := c.user.hosts[c.request.Host]
	h.mu.Unlock()
	r, err := c.invoke(method, machine)
	r.Error, r.Lost = failureOf(err), failureOf(machine.link.Err())
	return r
}

// learn serves learnMethod.
func (h *holder) learn(c *call) reply {
	h.mu.Lock()
	link, name := h.link, c.user.wish.Route.Host
	h.mu.Unlock()
	if link.number != c.request.Link {
		lost := failureOf(fault.New(fault.Unreachable, "lost the connection to %s", name))
		return reply{Error: lost, Lost: lost}
	}
	machine, err := link.learn(c.ctx, c.request.Setup, c.request.Recall)
	if err != nil {
		return reply{Error: failureOf(err), Lost: failureOf(link.Err())}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	c.user.hosts = append(c.user.hosts, machine)
	return reply{Facts: facts{
		Handle:   len(c.user.hosts) - 1,
		Name:     name,
		User:     machine.User(),
		Node:     machine.Node(),
		Sh:       machine.Sh(),
		Env:      machine.Environ(),
		Recalled: machine.recalled,
	}}
}

// invoke calls a method of host.Host.
func (c *call) invoke(method string, machine handle) (r reply, err error) {
	ctx, given := c.ctx, c.request
	switch method {
	case writeMethod:
		err = machine.Write(ctx, given.Files...)
	case readMethod:
		r.Files, err = machine.Read(ctx, given.Names...)
	case readAtMethod:
		r.Data, r.Size, err = machine.ReadAt(ctx, given.Path, given.Offset, given.Limit)
	case listMethod:
		r.Names, err = machine.List(ctx, given.Path)
	case removeMethod:
		err = machine.Remove(ctx, given.Path)
	case lacksMethod:
		r.Names, err = machine.Lacks(ctx, given.Names...)
	case runMethod:
		output := newBacklog(c.channel)
		r.Result, err = machine.Run(ctx, given.Command, output)
		output.drain()
	case detachMethod:
		r.PID, err = machine.Detach(ctx, given.Command)
	case streamMethod:
		r.Result, err = machine.Stream(ctx, given.Script, given.Agent, c.channel, c.channel)
	case converseMethod:
		r.Result, err = machine.Converse(ctx, given.Command, c.channel, c.channel)
	case terminalMethod:
		err = c.serveTerminal(machine)
	case watchMethod:
		err = c.serveWatch(machine)
	default:
		err = fault.New(fault.Internal, "the login's holder has no method %s", method)
	}
	return r, err
}

// serveTerminal replies once the terminal is open, and returns when it has ended.
func (c *call) serveTerminal(machine host.Host) error {
	terminal, err := machine.Terminal(c.ctx, c.request.Command)
	if err != nil {
		return err
	}
	context.AfterFunc(c.ctx, func() { _ = terminal.Close() })
	c.mu.Lock()
	c.terminal = terminal
	c.mu.Unlock()
	c.reply(reply{})
	_, _ = io.Copy(c.channel, terminal)
	return nil
}

// serveTerminalRequest does not wait for a program that reads nothing, since the user may hang up meanwhile.
func (c *call) serveTerminalRequest(request *ssh.Request) {
	c.mu.Lock()
	terminal := c.terminal
	c.mu.Unlock()
	go func() {
		var size windowSize
		switch {
		case terminal != nil && request.Type == typeRequest:
			_, err := terminal.Write(request.Payload)
			_ = request.Reply(err == nil, nil)
		case terminal != nil && request.Type == resizeRequest && ssh.Unmarshal(request.Payload, &size) == nil:
			_ = request.Reply(terminal.Resize(int(size.Rows), int(size.Columns)) == nil, nil)
		default:
			_ = request.Reply(false, nil)
		}
	}()
}
