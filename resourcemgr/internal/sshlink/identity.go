package sshlink

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// identity is a key to offer. It is a signer that gets at its private half only
// when it must sign, which is after the server has said that it would accept it.
type identity struct {
	name string
	// public is nil for an encrypted key of the old format with no .pub file.
	public      ssh.PublicKey
	certificate *ssh.Certificate
	// locked says that open will ask for a passphrase.
	locked bool
	open   func() (ssh.Signer, error)
	pause  func() (resume func())
}

func (k *identity) PublicKey() ssh.PublicKey { return k.public }

func (k *identity) Sign(rand io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(rand, data, "")
}

func (k *identity) SignWithAlgorithm(rand io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := k.open()
	if err != nil {
		return nil, err
	}
	// An agent may wait for a touch or a confirmation.
	defer k.pause()()
	if signer, ok := signer.(ssh.AlgorithmSigner); ok {
		return signer.SignWithAlgorithm(rand, data, algorithm)
	}
	return signer.Sign(rand, data)
}

func (k *identity) signers() (signers []ssh.Signer, err error) {
	var signer ssh.Signer = k
	if k.certificate != nil {
		signer, err = ssh.NewCertSigner(k.certificate, k)
	} else if k.public == nil {
		signer, err = k.open()
	}
	return []ssh.Signer{signer}, err
}

func sameKey(a, b ssh.PublicKey) bool {
	return a != nil && b != nil && bytes.Equal(a.Marshal(), b.Marshal())
}

// identities returns the keys in the order to offer them. Servers hang up after a
// few, so the configured ones come before the rest of the agent's; but any that
// needs a passphrase comes last.
func (l *login) identities(ctx context.Context) []*identity {
	held := l.agentKeys(ctx)
	var certificates []string
	for _, path := range l.hop.settings["certificatefile"] {
		certificates = append(certificates, l.hop.path(path))
	}
	var ready, locked []*identity
	for _, path := range l.hop.settings["identityfile"] {
		path = l.hop.path(path)
		certificates = append(certificates, strings.TrimSuffix(path, ".pub")+"-cert.pub")
		key, err := l.readKey(path)
		// The agent's copy needs no passphrase, and may come with a certificate.
		var copies []*identity
		copies, held = takeCopies(held, key)
		ready = append(ready, copies...)
		switch {
		case slices.ContainsFunc(copies, key.isSame):
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			l.notes = append(l.notes, fmt.Sprintf("cannot use %s: %v", path, err))
		case key.locked:
			locked = append(locked, key)
		default:
			ready = append(ready, key)
		}
	}
	if l.hop.on("identitiesonly") {
		held = nil
	}
	var keys []*identity
	for _, key := range slices.Concat(ready, held, locked) {
		if !slices.ContainsFunc(keys, key.isSame) {
			keys = append(keys, withCertificates(key, certificates)...)
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		l.notes = append(l.notes, "found no key to offer")
	}
	return keys
}

func (k *identity) isSame(other *identity) bool { return sameKey(k.public, other.public) }

// takeCopies splits the agent's keys into those that are key, with or without a certificate, and the rest.
func takeCopies(held []*identity, key *identity) (copies, rest []*identity) {
	for _, other := range held {
		if sameKey(certified(other.public), certified(key.public)) {
			copies = append(copies, other)
		} else {
			rest = append(rest, other)
		}
	}
	return copies, rest
}

// certified returns the key inside a certificate, or any other key as it is.
func certified(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

func withCertificates(key *identity, paths []string) []*identity {
	var keys []*identity
	for i, path := range paths {
		certificate, ok := readPublic(path).(*ssh.Certificate)
		repeated := slices.Contains(paths[:i], path)
		if ok && !repeated && sameKey(certificate.Key, key.public) {
			with := *key
			with.name, with.certificate = path+expiry(certificate), certificate
			keys = append(keys, &with)
		}
	}
	return keys
}

// expiry is only a remark, since the server's clock decides.
func expiry(certificate *ssh.Certificate) string {
	if certificate.ValidBefore <= uint64(time.Now().Unix()) {
		return ", which has expired"
	}
	return ""
}

func readPublic(path string) ssh.PublicKey {
	text, _, _ := readText(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

// readKey returns the public half even with an error, if it can, since the agent
// may have the other: a hardware key, or one that IdentityFile names by its .pub.
func (l *login) readKey(path string) (*identity, error) {
	key := &identity{name: path, pause: l.pause}
	key.public = readPublic(path)
	if key.public != nil {
		return key, errors.New("it is a public key, and the agent does not have the private one")
	}
	key.public = readPublic(path + ".pub")
	text, _, err := readText(path)
	if err != nil {
		return key, err
	}
	digest := sha256.Sum256(text)
	signer, err := ssh.ParsePrivateKey(text)
	if kept, ok := l.dialer.unlocked.Load(digest); ok {
		signer, err = kept.(ssh.Signer), nil
	}
	if err == nil {
		key.public = signer.PublicKey()
		key.open = func() (ssh.Signer, error) { return signer, nil }
		return key, nil
	}
	encrypted, ok := errors.AsType[*ssh.PassphraseMissingError](err)
	if !ok {
		return key, err
	}
	if encrypted.PublicKey != nil {
		key.public = encrypted.PublicKey
	}
	if key.public != nil && strings.HasPrefix(key.public.Type(), "sk-") {
		return key, errors.New("a hardware key must be added to the agent")
	}
	key.locked = true
	key.open = func() (ssh.Signer, error) { return l.unlock(path, text, digest) }
	return key, nil
}

func (l *login) unlock(path string, text []byte, digest [sha256.Size]byte) (ssh.Signer, error) {
	if kept, ok := l.dialer.unlocked.Load(digest); ok {
		return kept.(ssh.Signer), nil
	}
	prompt := Prompt{Kind: "passphrase", Message: "Passphrase of " + path + ", for " + l.account() + ":"}
	passphrase, err := l.ask(prompt, "the passphrase of "+path)
	if err != nil {
		return nil, err
	}
	// As in ssh, no passphrase means to go on without this key.
	if passphrase == "" {
		return nil, errors.New("no passphrase")
	}
	// Deriving the key is slow by design.
	defer l.pause()()
	signer, err := ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	if errors.Is(err, x509.IncorrectPasswordError) {
		return nil, l.refuse("cannot log in to %s: the passphrase of %s is wrong; log in again", l.hop, path)
	}
	if err != nil {
		return nil, l.refuse(
			"cannot log in to %s: cannot decrypt %s: %w; add it to the agent with ssh-add", l.hop, path, err)
	}
	l.dialer.unlocked.Store(digest, signer)
	return signer, nil
}
