package sharedlogin

import (
	"context"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

// exchange is the user's side of a call.
type exchange struct {
	holder   *attachment
	channel  ssh.Channel
	requests <-chan *ssh.Request
	// replies closes after the last. They are read as they come, since they share the channel's window with its output.
	replies chan reply
	closed  chan struct{}
	closing atomic.Bool
}

// begin sends a request. The caller must close the exchange.
func (a *attachment) begin(ctx context.Context, method string, given request) (*exchange, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	begun := make(chan *exchange)
	// A holder that is stopped must not hold up a caller that gives up.
	go func() {
		e := a.newExchange(method, given)
		select {
		case begun <- e:
		case <-ctx.Done():
			if e != nil {
				e.close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case e := <-begun:
		if e == nil {
			return nil, a.broken()
		}
		return e, nil
	}
}

// newExchange returns nil if the holder has gone.
func (a *attachment) newExchange(method string, given request) *exchange {
	withOffer, afterOffer := encode(given), []byte(nil)
	if len(withOffer) > smallRequest {
		withOffer, afterOffer = nil, withOffer
	}
	channel, requests, err := a.conn.OpenChannel(method, withOffer)
	if err != nil {
		return nil
	}
	e := &exchange{
		holder:   a,
		channel:  channel,
		requests: requests,
		replies:  make(chan reply, 1),
		closed:   make(chan struct{}),
	}
	go e.readReplies()
	// If this fails, so does the wait for the reply.
	_, _ = channel.Write(afterOffer)
	return e
}

func (e *exchange) readReplies() {
	defer close(e.replies)
	for {
		r, err := decode[reply](e.channel.Stderr())
		if err != nil {
			return
		}
		select {
		case e.replies <- r:
		case <-e.closed:
			return
		}
	}
}

// nextReply fails with context.Canceled once the exchange has been closed.
func (e *exchange) nextReply(ctx context.Context) (reply, error) {
	select {
	case <-ctx.Done():
		return reply{}, ctx.Err()
	case r, ok := <-e.replies:
		switch {
		case ok:
			return r, nil
		case ctx.Err() != nil:
			return reply{}, ctx.Err()
		case e.closing.Load():
			return reply{}, context.Canceled
		}
		return reply{}, e.holder.broken()
	}
}

// close cancels the call, if it is still under way. It never waits.
func (e *exchange) close() {
	if e.closing.CompareAndSwap(false, true) {
		close(e.closed)
		go e.channel.Close()
	}
}
