// Package channel is the way between a rank's relay and the session: a door on the login
// node that opens only to a secret, and a stream that outlasts the connections through it.
package channel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"math/big"
	"net"
	"os"
	"time"

	"slipway/resourcemgr/jobscript"
)

// HandshakePatience bounds the time for which a stranger can hold a connection.
const HandshakePatience = 10 * time.Second

// Door says where a hub listens. It is passed in a file that only the user can read,
// and never among arguments or variables, which other users may see.
type Door struct {
	// Session names the debug session, which may have several hubs in turn.
	Session string `json:"session"`
	// Number counts the job's hubs, of whichever session.
	Number    int      `json:"number"`
	Node      string   `json:"node,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
	// Secret is this hub's alone, and is absent once it has ended.
	Secret []byte `json:"secret,omitempty"`
}

// Closed returns what a hub leaves behind.
func (d *Door) Closed() *Door { return &Door{Session: d.Session, Number: d.Number} }

// NewSecret returns a value for Door.Secret.
func NewSecret() []byte {
	secret := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(secret)
	return secret
}

// ReadDoor returns a zero Door if there is none yet. It makes the file, since NFS remembers an absent one.
func ReadDoor(file string) (door Door) {
	f, err := os.OpenFile(file, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return door
	}
	defer f.Close()
	if json.NewDecoder(f).Decode(&door) != nil {
		return Door{}
	}
	return door
}

// Write replaces the file's content, and leaves nothing of an earlier secret.
func (d *Door) Write(file string) error {
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return jobscript.Overwrite(file, string(text))
}

// TLS returns the configuration of both ends. Each proves that it has the key that the secret
// is the seed of, so the secret never crosses the network, and no clock has to be right.
func (d *Door) TLS() (*tls.Config, error) {
	if len(d.Secret) != ed25519.SeedSize {
		return nil, errors.New("no session is open")
	}
	key, template := ed25519.NewKeyFromSeed(d.Secret), &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !key.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other end does not have the session's secret")
			}
			return nil
		},
	}, err
}

// Dial connects to whichever of the addresses first proves to be the hub.
func (d *Door) Dial(ctx context.Context) (net.Conn, error) {
	config, err := d.TLS()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, HandshakePatience)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(d.Addresses))
	for i, address := range d.Addresses {
		go func() {
			// A firewall drops packets in silence, so an address gets only a head start.
			select {
			case <-time.After(time.Duration(i) * 200 * time.Millisecond):
			case <-ctx.Done():
			}
			conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
			if err != nil {
				failed <- err
				return
			}
			select {
			case won <- conn:
			case <-ctx.Done():
				failed <- errors.Join(ctx.Err(), conn.Close())
			}
		}()
	}
	failures := []error{errors.New("cannot connect to " + d.Node)}
	for range d.Addresses {
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			failures = append(failures, err)
		}
	}
	return nil, errors.Join(failures...)
}
