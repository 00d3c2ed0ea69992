package channel

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"log"
	"time"

	"github.com/hashicorp/yamux"
)

// Conn is a connection that opens with a line of JSON, and then carries something else.
type Conn struct {
	*bufio.Reader
	io.WriteCloser
}

// NewConn reads in through a buffer.
func NewConn(in io.Reader, out io.WriteCloser) *Conn { return &Conn{bufio.NewReader(in), out} }

// WriteJSON writes a value as one line.
func (c *Conn) WriteJSON(value any) error { return json.NewEncoder(c).Encode(value) }

// ReadJSON reads one line into a value.
func (c *Conn) ReadJSON(value any) error {
	line, err := c.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, value)
}

// Multiplex lets all ranks use the one channel between the session and its hub.
func Multiplex(conn *Conn, isHub bool) (*yamux.Session, error) {
	config := yamux.DefaultConfig()
	config.LogOutput = nil
	config.Logger = log.New(io.Discard, "", 0)
	// A link that has died in silence ends the hub within a minute.
	config.KeepAliveInterval = 20 * time.Second
	config.ConnectionWriteTimeout = 40 * time.Second
	// The default would allow a forwarded port only 256 KiB in each round trip. A Stream bounds what is on its way.
	config.MaxStreamWindowSize = 2 * window
	if isHub {
		return yamux.Server(&wholeFrames{Conn: conn}, config)
	}
	return yamux.Client(&wholeFrames{Conn: conn}, config)
}

// wholeFrames joins each of yamux's headers to its body. yamux writes them apart, which would cost a packet of SSH.
type wholeFrames struct {
	*Conn
	// frame holds a header whose body is yet to come.
	frame []byte
}

func (w *wholeFrames) Write(data []byte) (int, error) {
	const headerSize, typeAt, lengthAt, typeData = 12, 1, 8, 0
	isHeader := len(w.frame) == 0 && len(data) == headerSize
	w.frame = append(w.frame, data...)
	if isHeader && data[typeAt] == typeData && binary.BigEndian.Uint32(data[lengthAt:]) > 0 {
		return len(data), nil
	}
	_, err := w.Conn.Write(w.frame)
	w.frame = w.frame[:0]
	if err != nil {
		return 0, err
	}
	return len(data), nil
}
