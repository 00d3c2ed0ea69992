package sshlink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"slipway/definitions/fault"
)

// hostKeys decides whether a hop is the host that it should be.
type hostKeys struct {
	hop *hop
	ask func(p Prompt, need string) (string, error)
	db  *knownhosts.HostKeyDB
	// originals has the real path of each file that was read from a copy.
	originals map[string]string
	// name is the host and port to look up. ssh also trusts what is on file for
	// the host with no port, which is portless, but never takes that for a change.
	name, portless string
	// known holds the keys on file for name, and knownPortless those for portless.
	known, knownPortless []ssh.PublicKey
	// hasAuthority says that a certificate authority is on file for the host.
	hasAuthority bool
	// accepted is the key that the host showed first, once it has been checked.
	accepted ssh.PublicKey
}

func loadHostKeys(h *hop, ask func(Prompt, string) (string, error)) (*hostKeys, error) {
	k := &hostKeys{hop: h, ask: ask, name: h.endpoint(), originals: map[string]string{}}
	k.portless = net.JoinHostPort(h.get("hostname"), "22")
	if alias := h.get("hostkeyalias"); alias != "" {
		k.name = aliasEndpoint(alias)
		k.portless = k.name
	}
	files := slices.Concat(h.files("userknownhostsfile"), h.files("globalknownhostsfile"))
	if err := k.read(files); err != nil {
		return nil, fault.New(fault.Invalid,
			"cannot read the known host keys for %s: %w; mend or remove that file", h, err)
	}
	k.known = k.keysOnFile(k.name)
	k.knownPortless = k.keysOnFile(k.portless)
	return k, nil
}

// aliasEndpoint returns the host and port under which a HostKeyAlias is on file. ssh files an alias as it is written,
// which is the form of port 22, unless the alias is another host's entry such as [gateway]:2222.
func aliasEndpoint(alias string) string {
	if host, port, err := net.SplitHostPort(alias); err == nil && strings.HasPrefix(alias, "[") {
		return net.JoinHostPort(host, port)
	}
	return net.JoinHostPort(alias, "22")
}

// keysOnFile returns the plain keys of a name, and notes whether it has a certificate authority.
func (k *hostKeys) keysOnFile(name string) []ssh.PublicKey {
	var keys []ssh.PublicKey
	for _, key := range k.db.HostKeys(name) {
		if key.Cert {
			k.hasAuthority = true
		} else {
			keys = append(keys, key.PublicKey)
		}
	}
	return keys
}

func (k *hostKeys) read(paths []string) (err error) {
	var present []string
	for _, path := range paths {
		text, marked, err := readText(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		// The mark would hide the first entry, and so make a changed key look new.
		if marked {
			clean, err := writeTemporary(text)
			if err != nil {
				return err
			}
			defer os.Remove(clean)
			k.originals[clean] = path
			path = clean
		}
		present = append(present, path)
	}
	k.db, err = knownhosts.NewDB(present...)
	if err != nil {
		return errors.New(k.withOriginalPaths(err.Error()))
	}
	return nil
}

func (k *hostKeys) withOriginalPaths(text string) string {
	for clean, path := range k.originals {
		text = strings.ReplaceAll(text, clean, path)
	}
	return text
}

// algorithms puts first what can be checked. A server has keys of several types and
// shows one, which would look changed if only another were on file.
func (k *hostKeys) algorithms() []string {
	algorithms := k.hop.list("hostkeyalgorithms")
	if algorithms == nil {
		algorithms = append([]string{ssh.KeyAlgoED25519}, ssh.SupportedAlgorithms().HostKeys...)
	}
	rank := func(algorithm string) int {
		keyType := algorithm
		if algorithm == ssh.KeyAlgoRSASHA256 || algorithm == ssh.KeyAlgoRSASHA512 {
			keyType = ssh.KeyAlgoRSA
		}
		ofType := func(key ssh.PublicKey) bool { return key.Type() == keyType }
		certificate := strings.Contains(algorithm, "-cert-")
		switch {
		case certificate && k.hasAuthority:
			return 0
		case slices.ContainsFunc(k.known, ofType):
			return 1
		case slices.ContainsFunc(k.knownPortless, ofType):
			return 2
		case !certificate:
			return 3
		}
		return 4
	}
	slices.SortStableFunc(algorithms, func(a, b string) int { return rank(a) - rank(b) })
	return algorithms
}

// check is called again whenever the connection renews its keys.
func (k *hostKeys) check(ctx context.Context, shown ssh.PublicKey) error {
	if k.accepted == nil {
		if err := k.verify(ctx, shown); err != nil {
			return err
		}
		k.accepted = certified(shown)
	}
	if !sameKey(k.accepted, certified(shown)) {
		return fault.New(fault.Auth, "the host key of %s changed during the connection; tell the site", k.hop)
	}
	return nil
}

func (k *hostKeys) lookUp(name string, key ssh.PublicKey) error {
	return k.db.HostKeyCallback()(name, &net.TCPAddr{}, key)
}

func (k *hostKeys) verify(ctx context.Context, shown ssh.PublicKey) error {
	key := certified(shown)
	title := key.Type() + " " + ssh.FingerprintSHA256(key)
	if err := k.checkRevoked(ctx, shown); err != nil {
		return fault.New(fault.Auth,
			"the host key of %s (%s) is refused: %w; ask the site for its current key", k.hop, title, err)
	}
	var remark string
	// As in ssh, a certificate that does not hold leaves the key inside it to be checked.
	if _, ok := shown.(*ssh.Certificate); ok {
		err := k.lookUp(k.name, shown)
		if err == nil || (len(k.known) == 0 && k.lookUp(k.portless, shown) == nil) {
			return nil
		}
		if k.hasAuthority {
			remark = "; its certificate is not valid: " + printable(err.Error())
		}
	}
	err := k.lookUp(k.name, key)
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*xknownhosts.KeyError](err); ok && len(k.known) > 0 {
		isFirstKnown := func(entry xknownhosts.KnownKey) bool { return sameKey(entry.Key, k.known[0]) }
		old := mismatch.Want[max(slices.IndexFunc(mismatch.Want, isFirstKnown), 0)]
		return fault.New(fault.Auth,
			"the host key of %s has changed to %s, so someone may be listening in; "+
				"if the site confirms that key, remove the old one (line %d) with: ssh-keygen -f %q -R %q",
			k.hop, title, old.Line, k.withOriginalPaths(old.Filename), knownhosts.Normalize(k.name))
	}
	if k.lookUp(k.portless, key) == nil {
		return nil
	}
	return k.acceptUnknown(key, title+remark)
}

// checkRevoked honours @revoked lines, and RevokedHostKeys in both of its formats.
func (k *hostKeys) checkRevoked(ctx context.Context, shown ssh.PublicKey) error {
	keys := []ssh.PublicKey{certified(shown)}
	if certificate, ok := shown.(*ssh.Certificate); ok {
		keys = append(keys, certificate.SignatureKey)
	}
	for _, key := range keys {
		if revoked, ok := errors.AsType[*xknownhosts.RevokedError](k.lookUp(k.name, key)); ok {
			return fmt.Errorf(
				"line %d of %s has revoked it", revoked.Revoked.Line, k.withOriginalPaths(revoked.Revoked.Filename))
		}
	}
	path := k.hop.path(k.hop.get("revokedhostkeys"))
	if path == "" {
		return nil
	}
	list, _, err := readText(path)
	if err != nil {
		return fmt.Errorf("cannot read RevokedHostKeys: %w", err)
	}
	if bytes.HasPrefix(list, []byte("SSHKRL\n")) {
		return checkRevocationList(ctx, path, shown)
	}
	for line := range bytes.Lines(list) {
		revoked, _, _, _, _ := ssh.ParseAuthorizedKey(line)
		if slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return sameKey(key, certified(revoked)) }) {
			return fmt.Errorf("%s has revoked it", path)
		}
	}
	return nil
}

// checkRevocationList has ssh-keygen look a key up in a list of OpenSSH's binary format.
func checkRevocationList(ctx context.Context, path string, key ssh.PublicKey) error {
	file, err := writeTemporary(ssh.MarshalAuthorizedKey(key))
	if err != nil {
		return err
	}
	defer os.Remove(file)
	output, err := exec.CommandContext(ctx, "ssh-keygen", "-Q", "-f", path, file).Output()
	if bytes.Contains(output, []byte("REVOKED")) {
		return fmt.Errorf("%s has revoked it", path)
	}
	if err != nil {
		return fmt.Errorf("ssh-keygen cannot look it up in %s: %w", path, err)
	}
	return nil
}

// acceptUnknown deals with a host that has no key on file.
func (k *hostKeys) acceptUnknown(key ssh.PublicKey, title string) error {
	const strict = "stricthostkeychecking"
	if k.hop.on(strict) {
		return fault.New(fault.Auth,
			"the host key of %s is not known (%s), and StrictHostKeyChecking forbids new ones; "+
				"check it with the site and add it to known_hosts",
			k.hop, title)
	}
	if !k.hop.off(strict) && k.hop.get(strict) != "accept-new" {
		message := fmt.Sprintf("The host key of %s is not known: %s.\nDo you trust it (yes/no)?", k.hop, title)
		prompt := Prompt{Kind: "hostKey", Message: message, Echo: true}
		answer, err := k.ask(prompt, "its unknown host key ("+title+") confirmed")
		if err != nil {
			return err
		}
		answer = strings.TrimSpace(answer)
		if !strings.EqualFold(answer, "yes") && answer != ssh.FingerprintSHA256(key) {
			return fault.New(fault.Auth,
				"the host key of %s (%s) was not accepted; check it with the site, and answer \"yes\"", k.hop, title)
		}
	}
	// ssh goes on too, as from a home folder that is read-only.
	if err := k.record(key); err != nil {
		slog.Warn("cannot record a host key", "host", k.hop.String(), "error", err)
	}
	return nil
}

func (k *hostKeys) record(key ssh.PublicKey) error {
	paths := k.hop.files("userknownhostsfile")
	if len(paths) == 0 {
		return nil
	}
	name := knownhosts.Normalize(k.name)
	if k.hop.on("hashknownhosts") {
		name = xknownhosts.HashHostname(name)
	}
	line := name + " " + string(ssh.MarshalAuthorizedKey(key))
	if text, _ := os.ReadFile(paths[0]); len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(paths[0]), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(paths[0], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
