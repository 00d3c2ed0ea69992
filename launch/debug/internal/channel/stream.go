package channel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

const (
	// window is the most bytes that may be written and not yet read at the other end.
	window = 4 << 20
	// confirmEvery must stay well below the window of an older relay, which is 1 MiB.
	confirmEvery = 256 << 10
	maxFrame     = 64 << 10
)

// header goes before each piece of data. Offsets count from the start of the stream.
type header struct {
	// Offset is that of the data, and Taken how much of the other direction has been read.
	Offset, Taken uint64
	Length        uint32
	// End is whether the sender has closed the stream.
	End bool
}

// Stream is a byte stream that loses and repeats nothing, over one connection after another.
// Each end keeps what the other has not confirmed, and sends that again on a new connection.
type Stream struct {
	mu      sync.Mutex
	changed *sync.Cond
	carrier io.ReadWriteCloser
	// out starts at the offset confirmed, and in at the offset taken.
	out, in          bytes.Buffer
	confirmed, taken uint64
	// closed is whether this end has closed, and ended whether the other has.
	closed, ended bool
}

// NewStream returns a stream that waits for Carry.
func NewStream() *Stream {
	s := &Stream{}
	s.changed = sync.NewCond(&s.mu)
	return s
}

func (s *Stream) Read(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.in.Len() == 0 && !s.closed && !s.ended {
		s.changed.Wait()
	}
	if s.in.Len() == 0 {
		return 0, io.EOF
	}
	n, _ := s.in.Read(data)
	s.taken += uint64(n)
	s.changed.Broadcast()
	return n, nil
}

func (s *Stream) Write(data []byte) (written int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for written < len(data) {
		for s.out.Len() >= window && !s.closed && !s.ended {
			s.changed.Wait()
		}
		if s.closed || s.ended {
			return written, io.ErrClosedPipe
		}
		n := min(len(data)-written, window-s.out.Len())
		s.out.Write(data[written : written+n])
		written += n
		s.changed.Broadcast()
	}
	return written, nil
}

// Close ends both directions. What has been written is still delivered, while Carry runs.
func (s *Stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.changed.Broadcast()
	return nil
}

// Carry moves the stream over a connection, in place of any earlier one, until that fails.
// It closes the connection, and reports whether the stream is over.
func (s *Stream) Carry(conn io.ReadWriteCloser) (over bool) {
	s.mu.Lock()
	if s.carrier != nil {
		go s.carrier.Close()
	}
	s.carrier = conn
	s.changed.Broadcast()
	s.mu.Unlock()

	sent := make(chan bool, 1)
	go func() { sent <- s.send(conn) }()
	var buffer bytes.Buffer
	for s.receive(conn, &buffer) == nil {
		continue
	}
	_ = conn.Close()
	s.mu.Lock()
	if s.carrier == conn {
		s.carrier = nil
	}
	ended := s.ended
	s.changed.Broadcast()
	s.mu.Unlock()
	return <-sent || ended
}

// send reports whether it has passed on the end of the stream.
func (s *Stream) send(conn io.ReadWriteCloser) bool {
	var next, reportedTaken uint64
	var frames []byte
	for {
		s.mu.Lock()
		pending := func() []byte {
			next = max(next, s.confirmed)
			return s.out.Bytes()[next-s.confirmed:]
		}
		for s.carrier == conn && len(pending()) == 0 && s.taken-reportedTaken < confirmEvery && !s.closed {
			s.changed.Wait()
		}
		data, current := pending(), s.carrier == conn
		size := min(len(data), maxBatch)
		ends := s.closed && size == len(data)
		frames = appendFrames(frames[:0], header{Offset: next, Taken: s.taken, End: ends}, data[:size])
		next, reportedTaken = next+uint64(size), s.taken
		s.mu.Unlock()
		if !current {
			return false
		}
		if _, err := conn.Write(frames); err != nil {
			return false
		}
		if ends {
			return true
		}
	}
}

// appendFrames appends data in as many frames as it takes, and at least one. whole is the header for all of it.
func appendFrames(frames []byte, whole header, data []byte) []byte {
	for head := whole; ; head.Offset += maxFrame {
		last := len(data) <= maxFrame
		head.Length, head.End = uint32(min(len(data), maxFrame)), whole.End && last
		frames, _ = binary.Append(frames, binary.BigEndian, head)
		frames, data = append(frames, data[:head.Length]...), data[head.Length:]
		if last {
			return frames
		}
	}
}

var errBadOffset = errors.New("the two ends of a stream are out of step")

// receive takes in one frame, which it reads into buffer.
func (s *Stream) receive(conn io.Reader, buffer *bytes.Buffer) error {
	var head header
	if err := binary.Read(conn, binary.BigEndian, &head); err != nil {
		return err
	}
	size := int(min(head.Length, maxFrame))
	buffer.Grow(size)
	data := buffer.AvailableBuffer()[:size]
	if _, err := io.ReadFull(conn, data); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	received := s.taken + uint64(s.in.Len())
	if head.Length > maxFrame || head.Offset > received || head.Taken > s.confirmed+uint64(s.out.Len()) {
		s.ended = true
		return errBadOffset
	}
	s.in.Write(data[min(received-head.Offset, uint64(len(data))):])
	if head.Taken > s.confirmed {
		s.out.Next(int(head.Taken - s.confirmed))
		s.confirmed = head.Taken
	}
	s.ended = s.ended || head.End
	if s.ended {
		return io.EOF
	}
	return nil
}
