package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// stream is the library's ObjectStream. The library closes the connection on anything that it cannot decode, so the
// stream answers bad messages itself. A client's ids may be null, fractions or in use twice, and the library's may not,
// so the stream numbers the requests as a proxy would, and puts the client's id back into each reply.
type stream struct {
	in  *reader
	out *outbox
	// ended is closed when no more input is read, and closed when the library closes the stream.
	ended, closed chan struct{}
	// delivering counts the message of which the library has yet to handle some members.
	delivering sync.WaitGroup

	// Only the read loop uses these. members is what is left of the current message.
	members   []member
	inMessage bool
	lastID    uint64

	mu      sync.Mutex
	origins map[jsonrpc2.ID]origin
	readErr error
}

func newStream(in *reader, out *outbox) *stream {
	return &stream{
		in:      in,
		out:     out,
		ended:   make(chan struct{}),
		closed:  make(chan struct{}),
		origins: map[jsonrpc2.ID]origin{},
	}
}

// ReadObject gives the library the next request, notification or answer.
func (s *stream) ReadObject(v any) error {
	for {
		next, ok := s.nextMember()
		switch {
		case !ok:
			// Reporting the end now would make the library drop pending replies.
			<-s.closed
			return io.EOF
		case next.answer != nil:
			return next.answer.decode(v)
		case next.refusal != nil:
			failure, _ := encode(describe(next.refusal)) // Its data is already JSON.
			next.reply(s.out, "error", failure)
		default:
			request, _ := encodeRequest(s.number(next.origin), next.method, next.params) // Its params are already JSON.
			return json.Unmarshal(request, v)
		}
	}
}

// nextMember reports false when there will be no more. The library has handled the previous member by now.
func (s *stream) nextMember() (member, bool) {
	if len(s.members) == 0 {
		if s.inMessage {
			s.delivering.Done()
		}
		s.inMessage = s.readMessage()
		if !s.inMessage {
			return member{}, false
		}
	}
	next := s.members[0]
	s.members[0] = member{}
	s.members = s.members[1:]
	return next, true
}

// readMessage reads one message and commits the stream to all of its members, so that a batch is answered whole.
func (s *stream) readMessage() bool {
	if s.hasEnded() {
		return false
	}
	frame, err := s.in.next()
	if err != nil {
		s.endInput(err)
		return false
	}
	// The request still runs when the client is gone, since it may submit a job.
	_ = s.out.await(context.Background(), replyBacklog, atOnce)
	s.out.use(frame.framing)
	members := parse(frame)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded() {
		return false
	}
	s.delivering.Add(1)
	s.members = members
	return true
}

// number returns the id by which the library is to know a request, or 0 for a notification.
func (s *stream) number(from origin) uint64 {
	if from.id == nil {
		return 0
	}
	s.lastID++
	s.mu.Lock()
	defer s.mu.Unlock()
	s.origins[jsonrpc2.ID{Num: s.lastID}] = from
	return s.lastID
}

// originOf says where a request that has no reply yet came from. A notification has the zero origin.
func (s *stream) originOf(request *jsonrpc2.Request) origin {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.origins[request.ID]
}

// WriteObject queues a request to the client. It never blocks.
func (s *stream) WriteObject(v any) error {
	text, err := encode(v)
	if err != nil {
		return err
	}
	var message struct {
		ID     jsonrpc2.ID
		Method string
		Params json.RawMessage
	}
	if err := json.Unmarshal(unescapeHTML(text), &message); err != nil {
		return err
	}
	request, err := encodeRequest(message.ID.Num, message.Method, message.Params)
	if err != nil {
		return err
	}
	s.out.put(request, "")
	return nil
}

// reply queues a request's result or error, as key says. It goes past the library, which would copy and scan a large
// result three more times. It never blocks, and fails only if value cannot be encoded.
func (s *stream) reply(id jsonrpc2.ID, key string, value any) error {
	text, err := encode(value)
	if err != nil {
		return err
	}
	s.takeOrigin(id).reply(s.out, key, unescapeHTML(text))
	return nil
}

func (s *stream) takeOrigin(id jsonrpc2.ID) origin {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := s.origins[id]
	delete(s.origins, id)
	return from
}

// Close releases the read loop. The library calls it once.
func (s *stream) Close() error {
	close(s.closed)
	return nil
}

// endInput stops the reading of further messages. err is why input could not be read, if that is the reason.
func (s *stream) endInput(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded() {
		return
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.readErr = fmt.Errorf("reading requests: %w", err)
	}
	close(s.ended)
}

func (s *stream) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// drain waits, once input has ended, until the library has handled all that was read. It returns the error of reading.
func (s *stream) drain() error {
	s.delivering.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.readErr
}
