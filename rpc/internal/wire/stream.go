package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/sourcegraph/jsonrpc2"
)

// stream is the library's ObjectStream and Handler. The library closes the
// connection on anything it cannot decode, and its ID type holds few of the
// legal ids, so it sees each request only as a sequence number.
type stream struct {
	peer   *Peer
	closed chan struct{}

	// The read loop owns these.
	members []member // what is left of the current message
	seq     uint64

	// The library's send lock guards these.
	request  *jsonrpc2.Request
	response *jsonrpc2.Response
}

// ReadObject gives the library the next request or answer.
func (s *stream) ReadObject(v any) error {
	p := s.peer
	if len(s.members) == 0 && !s.admit() {
		// Reporting the end now would make the library drop pending replies.
		<-s.closed
		return io.EOF
	}
	next := s.members[0]
	s.members[0], s.members = member{}, s.members[1:]
	if next.call == nil {
		defer p.running.Done()
		return next.answer.decode(v)
	}
	s.seq++
	call := next.call
	call.peer, call.seq = p, s.seq
	call.ctx, call.cancel = context.WithCancel(p.ctx)
	call.lasting, call.stop = context.WithCancelCause(p.lasting)
	p.mu.Lock()
	p.calls[call.seq] = call
	p.mu.Unlock()
	return json.Unmarshal(fmt.Appendf(nil, `{"id":%d,"method":""}`, call.seq), v)
}

// admit reads one message and commits Serve to all of its members, so that a
// batch is answered whole. It reports false when there will be no more.
func (s *stream) admit() bool {
	p := s.peer
	select {
	case <-p.ended:
		return false
	default:
	}
	next, err := p.in.next()
	if err != nil {
		p.endInput(err)
		return false
	}
	if p.out.await(p.ctx, replyBacklog, atOnce) != nil {
		// The request still runs when the client is gone, since it may submit a job.
		p.cancel()
	}
	p.out.use(next.framing)
	members := parse(next)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusing {
		return false
	}
	p.running.Add(len(members))
	s.members = members
	return true
}

// Handle starts a request. It runs on the read loop.
func (s *stream) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	p := s.peer
	defer p.running.Done()
	p.mu.Lock()
	call := p.calls[request.ID.Num]
	p.mu.Unlock()

	switch {
	case call.refusal != nil:
		call.run(fail(call.refusal))
	case call.Method == "shutdown":
		p.shutdowns = append(p.shutdowns, call)
		p.stop()
		p.endInput(nil)
	case call.Method == "$/cancelRequest":
		p.cancelRequest(call.Params)
		call.run(succeed)
	case call.id == nil && strings.HasPrefix(call.Method, "$/"):
		call.run(succeed)
	default:
		call.start()
	}
}

// cancelRequest cancels every pending request with the id in params.
func (p *Peer) cancelRequest(params json.RawMessage) {
	var target struct{ ID json.RawMessage }
	if json.Unmarshal(params, &target) != nil || target.ID == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, call := range p.calls {
		if sameID(call.id, target.ID) {
			call.stop(errWithdrawn)
			call.cancel()
		}
	}
}

// stage keeps the message that the library is about to write, because
// WriteObject receives it inside an unexported type.
func (s *stream) stage(request *jsonrpc2.Request, response *jsonrpc2.Response) {
	s.request, s.response = request, response
}

// WriteObject queues the staged message, and never blocks.
func (s *stream) WriteObject(any) error {
	p, request, response := s.peer, s.request, s.response
	s.stage(nil, nil)
	if request != nil {
		p.out.put(request.ExtraFields[0].Value.([]byte), "")
		return nil
	}
	p.mu.Lock()
	call := p.calls[response.ID.Num]
	delete(p.calls, response.ID.Num)
	p.mu.Unlock()

	after := call.after
	if call.id != nil {
		reply := encodeReply(call.id, response)
		if call.batch != nil {
			reply, after = call.batch.add(call.place, reply, after)
		}
		if reply != nil {
			p.out.put(reply, "")
		}
	}
	for _, f := range after {
		p.running.Go(func() { _ = guard("the work after a reply", func() error { f(p.ctx); return nil }) })
	}
	return nil
}

// Close releases the read loop. The library calls it once.
func (s *stream) Close() error {
	close(s.closed)
	return nil
}
