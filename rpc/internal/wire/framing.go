package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"slipway/definitions/fault"
)

// MaxMessage is the size in bytes of the largest message that is accepted.
const MaxMessage = 16 << 20

const (
	space = " \t\r\n"
	// tailSize is how much of a skipped line is kept: enough for a header at its end.
	tailSize = 128
)

type framing int

const (
	undecided framing = iota
	lines
	headers
)

var (
	errTooLarge = fault.New(fault.Limit,
		"the message is over %d MiB and was skipped; pass large data as a file", MaxMessage>>20)
	errHeader  = fmt.Errorf("%w: expected a Content-Length header with a number of bytes, then an empty line", errParse)
	errShort   = fmt.Errorf("%w: input ended inside a message", errParse)
	errNotJSON = fmt.Errorf("%w: expected one JSON value per line, or a Content-Length header", errParse)

	anyHeader = regexp.MustCompile(`^[\w-]+:`)
	// A body ends with no newline, so after a wrong length the next header starts mid-line.
	lengthHeader = regexp.MustCompile(`(?i)(^|[^-])content-length:[ \t]*(\d+)$`)
)

// frame is a message's text, or the reason why there is none.
type frame struct {
	body    []byte
	refusal error
	framing framing // in which to reply
}

// reader splits input into frames. Rubbish before the first message is answered
// by line, but does not settle the framing.
type reader struct {
	in      *bufio.Reader
	framing framing
	ready   []frame
	err     error

	inHeader bool
	length   int64 // that the current header declares, or -1
	skipping bool  // a refusal is out, and the next line or header is awaited
}

func newReader(in io.Reader) *reader {
	// Windows PowerShell writes a file of requests in UTF-16.
	text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	return &reader{in: bufio.NewReaderSize(text, 64<<10), length: -1}
}

// next fails only at the end of input.
func (r *reader) next() (frame, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return frame{}, r.err
		}
		r.step()
		if r.err != nil && r.inHeader {
			r.refuse(errShort)
		}
	}
	next := r.ready[0]
	r.ready[0] = frame{}
	r.ready = r.ready[1:]
	return next, nil
}

func (r *reader) emit(body []byte, refusal error) {
	r.ready = append(r.ready, frame{body, refusal, max(r.framing, lines)})
	r.inHeader, r.length = false, -1
}

// refuse reports a run of rubbish once.
func (r *reader) refuse(reason error) {
	if !r.skipping {
		r.emit(nil, reason)
	}
	r.skipping = r.framing == headers
}

// step consumes one line, and the body that follows if it ends a header.
func (r *reader) step() {
	line, whole := r.readLine()
	if !whole {
		r.refuse(errTooLarge)
		r.skipping = true
		return
	}
	if r.skipping && r.framing != headers {
		r.skipping = false
		return
	}
	line = bytes.Trim(bytes.TrimPrefix(line, []byte("\uFEFF")), space)
	if r.framing == undecided && !r.decide(line) {
		return
	}
	if r.framing == headers {
		r.header(line)
	} else if len(line) > 0 {
		r.emit(line, nil)
	}
}

// decide settles the framing if the line shows it, and else deals with the line.
func (r *reader) decide(line []byte) bool {
	const prefix = "content-"
	switch {
	case len(line) >= len(prefix) && bytes.EqualFold(line[:len(prefix)], []byte(prefix)):
		r.framing = headers
		return true
	case anyHeader.Match(line):
		r.inHeader = true
		return false
	case r.inHeader:
		r.refuse(errNotJSON)
	}
	if len(line) > 0 && (line[0] == '{' || line[0] == '[') {
		r.framing = lines
	} else if len(line) > 0 {
		r.emit(line, nil)
	}
	return r.framing == lines
}

// header consumes one line of a header, and after the empty line the body.
func (r *reader) header(line []byte) {
	match := lengthHeader.FindSubmatch(line[max(0, len(line)-tailSize):])
	switch {
	case match != nil:
		if len(match[1]) > 0 {
			r.refuse(errHeader)
		}
		r.length, _ = strconv.ParseInt(string(match[2]), 10, 64) // overflow gives the maximum
		r.inHeader, r.skipping = true, false
		if r.length > MaxMessage {
			// Looking for the next header skips the body, and also survives a length that is untrue.
			r.refuse(errTooLarge)
		}
	case r.skipping, len(line) == 0 && !r.inHeader:
	case anyHeader.Match(line):
		r.inHeader = true
	case len(line) > 0 || r.length < 0:
		r.refuse(errHeader)
	case r.err == nil:
		body := make([]byte, r.length)
		if _, r.err = io.ReadFull(r.in, body); r.err == nil {
			r.emit(body, nil)
		} else if errors.Is(r.err, io.ErrUnexpectedEOF) {
			r.err = io.EOF
		}
	}
}

// readLine returns the next line, or only its tail while skipping. It stops, with
// whole false, at the byte that makes the line too long.
func (r *reader) readLine() (line []byte, whole bool) {
	for {
		// Unlike ReadSlice, this does not wait for a full buffer.
		if _, r.err = r.in.Peek(1); r.err != nil {
			return line, true
		}
		buffered, _ := r.in.Peek(r.in.Buffered())
		part, _, ended := bytes.Cut(buffered, []byte("\n"))
		line = append(line, part...)
		if r.skipping {
			line = append(line[:0], line[max(0, len(line)-tailSize):]...)
		} else if len(bytes.TrimSuffix(line, []byte("\r"))) > MaxMessage {
			// The part stays unread, since it may end with a header.
			return nil, false
		}
		_, _ = r.in.Discard(len(part))
		if ended {
			_, _ = r.in.Discard(1)
			return line, true
		}
	}
}

// wrap appends a framed message to text.
func (f framing) wrap(text, message []byte) []byte {
	if f == headers {
		return append(fmt.Appendf(text, "Content-Length: %d\r\n\r\n", len(message)), message...)
	}
	return append(append(text, message...), '\n')
}
