package sharedlogin

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"slipway/resourcemgr/private"
)

// card says how to reach a holder. It is a private file in the state folder, which other machines may share: their
// cards lead nowhere here. Every version must read every card, so its fields never change.
type card struct {
	Destination string
	// Protocol is the same for versions of Slipway that can share a login.
	Protocol string
	Machine  string
	PID      int
	Address  string
	// Key is the holder's public key. Once the holder has died, anyone could listen at its address.
	Key []byte
	// Token lets a process in. Like Key, it is made for this holder, and opens nothing else.
	Token string

	file string
}

const cardSuffix = ".json"

// cards returns those that this user has written.
func (l *Logins) cards() (cards []card) {
	if l.Start == nil {
		return nil
	}
	entries, _ := os.ReadDir(l.Folder)
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), cardSuffix) {
			continue
		}
		if c, err := readCard(filepath.Join(l.Folder, entry.Name())); err == nil {
			cards = append(cards, c)
		}
	}
	return cards
}

// readCard refuses a card that somebody else could have written, since its holder would be told the user's password.
func readCard(path string) (card, error) {
	file, err := os.Open(path)
	if err != nil {
		return card{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return card{}, err
	}
	if !isPrivate(info) {
		return card{}, fmt.Errorf("the files in %s are not yours alone", filepath.Dir(path))
	}
	c := card{file: path}
	err = json.NewDecoder(io.LimitReader(file, 64<<10)).Decode(&c)
	return c, err
}

// write puts the card in place whole. It does not wait for the disk, since a power cut ends the holder too.
func (c *card) write() error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	draft := c.file + ".new"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, c.file)
}

// connect reaches the card's holder. ctx bounds only that.
func (c *card) connect(ctx context.Context) (ssh.Conn, <-chan *ssh.Request, error) {
	key, err := ssh.NewPublicKey(ed25519.PublicKey(c.Key))
	if err != nil {
		return nil, nil, err
	}
	socket, err := private.Dial(ctx, c.Address)
	if err != nil {
		c.removeIfStale(err)
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	return handshake(socket, c.Token, key)
}

func handshake(socket net.Conn, token string, key ssh.PublicKey) (ssh.Conn, <-chan *ssh.Request, error) {
	// A holder opens no channels.
	conn, _, requests, err := ssh.NewClientConn(socket, "holder", &ssh.ClientConfig{
		Config:          ssh.Config{KeyExchanges: []string{ssh.KeyExchangeCurve25519}},
		User:            token,
		HostKeyCallback: ssh.FixedHostKey(key),
	})
	return conn, requests, err
}

// removeIfStale clears up after a holder on this machine that was killed. err is that of a connection to it.
func (c *card) removeIfStale(err error) {
	machine, _ := os.Hostname()
	// Nobody listens on a socket of this machine that refuses, whatever the machine was called then.
	refused := errors.Is(err, syscall.ECONNREFUSED)
	folder := filepath.Dir(c.Address)
	if info, err := os.Lstat(folder); refused && err == nil && info.IsDir() && isPrivate(info) {
		_ = os.Remove(c.Address)
		_ = os.Remove(folder)
	}
	if refused || (c.Machine == machine && errors.Is(err, fs.ErrNotExist)) {
		_ = os.Remove(c.file)
	}
}

// tell sends the card's holder one of the requests that every version knows.
func (c *card) tell(ctx context.Context, request string, about subject) (concerned bool, answer []byte, err error) {
	conn, requests, err := c.connect(ctx)
	if err != nil {
		return false, nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	go ssh.DiscardRequests(requests)
	payload, err := json.Marshal(about)
	if err != nil {
		return false, nil, err
	}
	return conn.SendRequest(request, true, payload)
}
