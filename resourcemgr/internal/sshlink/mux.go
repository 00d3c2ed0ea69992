//go:build unix

package sshlink

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// The messages between a ControlMaster and its clients are described in OpenSSH's PROTOCOL.mux.
const (
	muxVersion = 4

	muxHello      = 0x00000001
	muxNewSession = 0x10000002
	muxAliveCheck = 0x10000004
	muxForward    = 0x10000008

	muxDenied     = 0x80000002
	muxFailure    = 0x80000003
	muxExit       = 0x80000004
	muxAlive      = 0x80000005
	muxOpened     = 0x80000006
	muxNoTerminal = 0x80000008

	muxNoEscapeChar = 0xffffffff
	muxLargest      = 256 << 10
)

type newSessionRequest struct {
	Type, ID uint32
	Reserved string
	// PROTOCOL.mux calls these booleans, but mux.c reads four bytes for each.
	Terminal, X11, Agent, Subsystem uint32
	EscapeChar                      uint32
	Term, Command                   string
}

type forwardRequest struct {
	Type, ID       uint32
	Reserved, Host string
	Port           uint32
}

// muxMessage is the form of every message from a master, and of a client's first two.
type muxMessage struct {
	Type uint32
	// ID is that of a request or a session. In a hello it is the version.
	ID   uint32
	Rest []byte `ssh:"rest"`
}

// number returns the field after ID.
func (m muxMessage) number() int {
	if len(m.Rest) < 4 {
		return 0
	}
	return int(binary.BigEndian.Uint32(m.Rest))
}

func muxFlag(on bool) uint32 {
	if on {
		return 1
	}
	return 0
}

// errDenied comes of "ControlMaster ask".
var errDenied = errors.New("the ControlMaster was told not to allow it")

// masterSocket is a connection to a ControlMaster. It is good for one session or forward.
type masterSocket struct {
	*net.UnixConn
	forgetContext func() bool
}

// dialMaster returns a connection that closes when ctx ends, and the master's pid.
//
// Nothing is left unread on it. A master that fails to write to a client drops it even while that client's session is
// being opened, and exits when the server answers.
func dialMaster(ctx context.Context, path string) (_ *masterSocket, pid int, _ error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, 0, err
	}
	s := &masterSocket{conn.(*net.UnixConn), context.AfterFunc(ctx, func() { _ = conn.Close() })}
	pid, err = s.greet()
	if err != nil {
		_ = s.Close()
		return nil, 0, err
	}
	return s, pid, nil
}

func (s *masterSocket) Close() error {
	s.forgetContext()
	return s.UnixConn.Close()
}

func (s *masterSocket) greet() (pid int, _ error) {
	hello, err := s.exchange(ssh.Marshal(muxMessage{Type: muxHello, ID: muxVersion}))
	if err != nil {
		return 0, err
	}
	if hello.Type != muxHello || hello.ID != muxVersion {
		return 0, errors.New("the ControlMaster speaks another protocol")
	}
	alive, err := s.exchange(ssh.Marshal(muxMessage{Type: muxAliveCheck}))
	if err != nil {
		return 0, err
	}
	if alive.Type != muxAlive {
		return 0, errors.New("the ControlMaster does not tell its pid")
	}
	return alive.number(), nil
}

// open asks for a session or a forward, with the files that the master is to read and write for it.
func (s *masterSocket) open(request []byte, files []*os.File) error {
	reply, err := s.exchange(request, files...)
	switch {
	case err != nil:
		return err
	case reply.Type == muxOpened:
		return nil
	case reply.Type == muxDenied:
		return errDenied
	case reply.Type == muxFailure:
		// The master keeps the server's reason to itself.
		return &ssh.OpenChannelError{Reason: ssh.ConnectionFailed, Message: "the ControlMaster's request was refused"}
	}
	return fmt.Errorf("the ControlMaster gave the unknown reply %#x", reply.Type)
}

// exchange sends a message and then each file, and returns the next message from the master.
func (s *masterSocket) exchange(message []byte, files ...*os.File) (muxMessage, error) {
	if err := s.send(message); err != nil {
		return muxMessage{}, err
	}
	for _, file := range files {
		if _, _, err := s.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(file.Fd())), nil); err != nil {
			return muxMessage{}, err
		}
	}
	return s.receive()
}

func (s *masterSocket) send(message []byte) error {
	_, err := s.Write(ssh.Marshal(struct{ Message []byte }{message}))
	return err
}

func (s *masterSocket) receive() (message muxMessage, _ error) {
	var length uint32
	if err := binary.Read(s, binary.BigEndian, &length); err != nil {
		return message, err
	}
	if length > muxLargest {
		return message, errors.New("the ControlMaster's message is too long")
	}
	packet := make([]byte, length)
	if _, err := io.ReadFull(s, packet); err != nil {
		return message, err
	}
	err := ssh.Unmarshal(packet, &message)
	return message, err
}
