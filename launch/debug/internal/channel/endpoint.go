// Package channel connects a rank's relay to the session. An Endpoint on the login node accepts
// only those who have its secret, and a Stream outlasts the connections that are made to it.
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

// HandshakeTimeout bounds the time for which a client without the secret can hold a connection.
const HandshakeTimeout = 10 * time.Second

// Endpoint says where a hub listens. It is passed in a file that only the user can read,
// and never among arguments or variables, which other users may see.
type Endpoint struct {
	// Session names the debug session, which may have several hubs in turn.
	Session string `json:"session"`
	// Number counts the job's hubs, of whichever session.
	Number    int      `json:"number"`
	Node      string   `json:"node,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
	// Secret is this hub's alone, and is absent once it has ended.
	Secret []byte `json:"secret,omitempty"`
}

// Closed returns the endpoint as a hub leaves it when it ends: with no address and no secret.
func (e *Endpoint) Closed() *Endpoint { return &Endpoint{Session: e.Session, Number: e.Number} }

// NewSecret returns a value for Endpoint.Secret.
func NewSecret() []byte {
	secret := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(secret)
	return secret
}

// ReadEndpoint returns a zero Endpoint if there is none yet. It makes the file, since NFS remembers an absent one.
func ReadEndpoint(file string) (endpoint Endpoint) {
	f, err := os.OpenFile(file, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return endpoint
	}
	defer f.Close()
	if err := json.NewDecoder(f).Decode(&endpoint); err != nil {
		return Endpoint{}
	}
	return endpoint
}

// Write replaces the file's content, and leaves nothing of an earlier secret.
func (e *Endpoint) Write(file string) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return jobscript.Overwrite(file, string(text))
}

// TLS returns the configuration of both ends. Each proves that it has the key that the secret
// is the seed of, so the secret never crosses the network, and no clock has to be right.
func (e *Endpoint) TLS() (*tls.Config, error) {
	if len(e.Secret) != ed25519.SeedSize {
		return nil, errors.New("no session is open")
	}
	key := ed25519.NewKeyFromSeed(e.Secret)
	public := key.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// VerifyConnection checks the peer's key itself, in place of a chain of certificates.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other end does not have the session's secret")
			}
			return nil
		},
	}, nil
}

// Dial connects to whichever of the addresses first proves to be the hub.
func (e *Endpoint) Dial(ctx context.Context) (net.Conn, error) {
	config, err := e.TLS()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, HandshakeTimeout)
	defer cancel()
	connected := make(chan net.Conn)
	failed := make(chan error, len(e.Addresses))
	for i, address := range e.Addresses {
		go func() {
			// A firewall drops packets in silence, so an address gets only a head start.
			select {
			case <-time.After(time.Duration(i) * 200 * time.Millisecond):
			case <-ctx.Done():
			}
			conn, err := dialSecure(ctx, address, config)
			if err != nil {
				failed <- err
				return
			}
			select {
			case connected <- conn:
			case <-ctx.Done():
				failed <- errors.Join(ctx.Err(), conn.Close())
			}
		}()
	}
	failures := []error{errors.New("cannot connect to " + e.Node)}
	for range e.Addresses {
		select {
		case conn := <-connected:
			return conn, nil
		case err := <-failed:
			failures = append(failures, err)
		}
	}
	return nil, errors.Join(failures...)
}

func dialSecure(ctx context.Context, address string, config *tls.Config) (*Secure, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := NewSecure(socket, config, tls.Client)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}
