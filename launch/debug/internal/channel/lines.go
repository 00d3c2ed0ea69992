package channel

import (
	"bufio"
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

// Say writes a line.
func (c *Conn) Say(value any) error { return json.NewEncoder(c).Encode(value) }

// Hear reads a line.
func (c *Conn) Hear(value any) error {
	line, err := c.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, value)
}

// Share lets all ranks use the one channel between the session and its hub.
func Share(conn *Conn, isHub bool) (*yamux.Session, error) {
	config := yamux.DefaultConfig()
	config.LogOutput, config.Logger = nil, log.New(io.Discard, "", 0)
	// A link that has died in silence ends the hub within a minute.
	config.KeepAliveInterval, config.ConnectionWriteTimeout = 20*time.Second, 40*time.Second
	if isHub {
		return yamux.Server(conn, config)
	}
	return yamux.Client(conn, config)
}
