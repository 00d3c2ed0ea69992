package sshlink

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
)

// After a password or code, a server may wait for the user to approve on a phone.
const approvalTimeout = 2 * time.Minute

// login is one attempt at one hop. x/crypto calls its methods one at a time.
type login struct {
	dialer *Dialer
	link   *Link
	hop    *hop
	stream *stream

	// watchdog ends the link if a step takes longer than timeout.
	watchdog *time.Timer
	timeout  time.Duration

	// started says that the handshake is over, and keys are those yet to be offered.
	started bool
	keys    []*identity
	// notes says what became of keys, for the error if all fails.
	notes []string
	// passedFactors counts the factors that the server has accepted, and usedMethods
	// holds the prompting methods that were tried since the last of them.
	passedFactors int
	usedMethods   []string
	// pendingSecret names the secret that has been sent, and is not yet accepted or refused.
	pendingSecret string
	// remark quotes the server's last message since the first attempt, such as why it bars the account.
	remark string
}

func (d *Dialer) logIn(link *Link, h *hop, gateway *connection) (*connection, error) {
	l := &login{dialer: d, link: link, hop: h, timeout: h.connectTimeout()}
	hostKeys, err := loadHostKeys(h, l.ask)
	if err != nil {
		return nil, err
	}
	l.watchdog = time.AfterFunc(l.timeout, func() {
		link.fail(fault.New(fault.Unreachable,
			"%s did not answer in time; check its name and port and your network or VPN, or raise ConnectTimeout", h))
	})
	defer l.watchdog.Stop()
	conn, err := connect(link, h, gateway)
	if err != nil {
		return nil, err
	}
	link.setRoot(conn)
	l.stream = &stream{Conn: conn}
	// This ends the connection to the agent.
	ctx, cancel := context.WithCancel(link.ctx)
	defer cancel()
	start := &handshake{stream: l.stream}
	secured, channels, requests, err := ssh.NewClientConn(start, h.endpoint(), &ssh.ClientConfig{
		Config: ssh.Config{
			KeyExchanges: h.list("kexalgorithms"),
			Ciphers:      preferGCM(h.list("ciphers"), hasAES),
			MACs:         h.list("macs"),
		},
		User:              h.get("user"),
		HostKeyAlgorithms: hostKeys.algorithms(),
		HostKeyCallback:   func(_ string, _ net.Addr, key ssh.PublicKey) error { return hostKeys.check(ctx, key) },
		BannerCallback:    l.noteBanner,
		AuthCallback:      func(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) { return l.next(ctx, state) },
	})
	if err != nil {
		return nil, l.explain(err)
	}
	own := ssh.NewClient(secured, channels, requests)
	hostKey, signature := start.proof()
	c := &connection{hop: h, stream: l.stream, carrier: client{own, newAgentLender(link.ctx, own, hostKey, signature)}}
	link.add(c)
	return c, nil
}

// noteBanner keeps a message for the error, but passes over the greeting that a server sends before any attempt.
func (l *login) noteBanner(message string) error {
	text := printable(message)
	if l.started && text != "" {
		l.remark = " (it says: " + text + ")"
	}
	return nil
}

// explain tells a refusal from a failure of the network.
func (l *login) explain(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fault.New(fault.Invalid,
			"cannot talk to %s: %w; "+
				"allow one of its algorithms in the SSH configuration, or log in with a ControlMaster first",
			l.hop, mismatch)
	}
	h := l.link.firstFailingHop(l.hop, func(c *connection) bool { return c.stream.broken.Load() })
	hungUp := h == l.hop && l.link.Err() == nil && l.stream.broken.Load() && !l.stream.failed.Load()
	switch {
	case l.pendingSecret != "":
		return fault.New(fault.Auth,
			"%s neither accepted nor refused the %s%s, which may have been wrong or late; log in again",
			l.hop, l.pendingSecret, l.remark)
	// x/crypto does not export this error. sshd sends it after MaxAuthTries.
	case l.started && strings.Contains(err.Error(), "ssh: disconnect"):
		return fault.New(fault.Auth,
			"%s ended the login: %s; if you have many keys, name the right one with IdentityFile and IdentitiesOnly",
			l.hop, describe(err))
	// sshd takes the key of an account that PAM bars, and then only hangs up.
	case l.started && hungUp:
		return fault.New(fault.Auth,
			"%s hung up during the login of %s%s; log in again, or ask the site whether the account is open",
			l.hop, l.hop.get("user"), l.remark)
	}
	if proxy, ok := l.stream.Conn.(*proxy); ok {
		return proxy.explain(l.hop, err)
	}
	return fault.New(fault.Unreachable,
		"lost the connection to %s during the login: %s; check your network, and that its port is an SSH server's",
		h, describe(err))
}

// next chooses what to try, after the server has turned down or half accepted the
// last thing. x/crypto also calls it when that could not be sent or answered.
func (l *login) next(ctx context.Context, state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if l.link.Err() != nil || l.stream.broken.Load() {
		// With no method to try, x/crypto returns the error that it met.
		return nil, nil //nolint:nilerr // as above
	}
	if len(state.PartialSuccessMethods) > l.passedFactors {
		l.passedFactors = len(state.PartialSuccessMethods)
		l.usedMethods = nil
		l.pendingSecret = ""
	}
	if l.pendingSecret != "" {
		return nil, fault.New(fault.Auth,
			"%s refused the %s for %s%s; "+
				"it is not tried again, since that can lock the account: check it and log in again",
			l.hop, l.pendingSecret, l.hop.get("user"), l.remark)
	}
	methods := l.hop.list("preferredauthentications")
	if methods == nil {
		methods = []string{"publickey", "keyboard-interactive", "password"}
	}
	if !l.started {
		l.started = true
		l.keys = l.identities(ctx)
	}
	for _, name := range methods {
		if !slices.Contains(state.AllowedMethods, name) || slices.Contains(l.usedMethods, name) {
			continue
		}
		if method := l.method(name); method != nil {
			l.watchdog.Reset(l.timeout)
			return method, nil
		}
	}
	notes := ""
	if len(l.notes) > 0 {
		notes = " (" + strings.Join(l.notes, "; ") + ")"
	}
	return nil, fault.New(fault.Auth,
		"cannot log in to %s as %s: it wants %s%s; check User and IdentityFile, or log in with a ControlMaster first",
		l.hop, l.hop.get("user"), printable(strings.Join(state.AllowedMethods, " or ")), notes)
}

// method returns nil for one that is turned off, unknown or used up.
func (l *login) method(name string) ssh.AuthMethod {
	l.timeout = l.hop.connectTimeout()
	var method ssh.AuthMethod
	switch {
	case name == "publickey" && len(l.keys) > 0 && !l.hop.off("pubkeyauthentication"):
		key := l.keys[0]
		l.keys = l.keys[1:]
		l.notes = append(l.notes, "tried "+key.name)
		return ssh.PublicKeysCallback(key.signers)
	case name == "keyboard-interactive" && !l.hop.off("kbdinteractiveauthentication"):
		method = ssh.KeyboardInteractive(l.challenge())
	case name == "password" && !l.hop.off("passwordauthentication"):
		method = ssh.PasswordCallback(l.password)
	default:
		return nil
	}
	l.usedMethods = append(l.usedMethods, name)
	l.timeout = max(l.timeout, approvalTimeout)
	return method
}

func (l *login) password() (string, error) {
	answer, err := l.ask(Prompt{Kind: "password", Message: "Password for " + l.account() + ":"}, "a password")
	if err == nil {
		l.awaitVerdict("password")
	}
	return answer, err
}

// awaitVerdict starts the wait for the verdict on a secret.
func (l *login) awaitVerdict(secret string) {
	l.pendingSecret = secret
	l.watchdog.Reset(cmp.Or(l.dialer.verdictTimeoutInTests, l.timeout))
}

// challenge keeps a message that comes with no question, as PAM's do, for the next one.
func (l *login) challenge() ssh.KeyboardInteractiveChallenge {
	var preface []string
	return func(name, instruction string, questions []string, echo []bool) ([]string, error) {
		for _, text := range []string{name, instruction} {
			if text = printable(text); text != "" {
				preface = append(preface, text)
			}
		}
		answers := make([]string, len(questions))
		for i, question := range questions {
			message := "(" + l.account() + ") " + strings.Join(append(preface, printable(question)), "\n")
			answer, err := l.ask(Prompt{Kind: "challenge", Message: message, Echo: echo[i]}, "a password or code")
			if err != nil {
				return nil, err
			}
			answers[i], preface = answer, nil
		}
		if len(answers) > 0 {
			l.awaitVerdict("password or code")
		}
		return answers, nil
	}
}

func (l *login) account() string { return l.hop.get("user") + "@" + l.hop.alias }

// pause stops the clock while the user is waited for.
func (l *login) pause() (resume func()) {
	l.watchdog.Stop()
	return func() { l.watchdog.Reset(l.timeout) }
}

// ask puts a question to the user. need says what is asked for, in an error. With no
// answer it ends the link, because x/crypto would go on to another method.
func (l *login) ask(p Prompt, need string) (string, error) {
	if l.hop.on("batchmode") {
		return "", l.refuse(
			"%s needs %s, but BatchMode forbids asking; turn that off, or log in with a ControlMaster first", l.hop, need)
	}
	answer, answered := l.prompt(p)
	if !answered {
		return "", l.refuse("%s needs %s, and no answer was given", l.hop, need)
	}
	return answer, nil
}

func (l *login) prompt(p Prompt) (answer string, answered bool) {
	if l.dialer.Ask == nil {
		return "", false
	}
	defer l.pause()()
	answers := make(chan string, 1)
	// A read from a terminal cannot be interrupted, and must not hold up the end of the Dial.
	go func() {
		defer close(answers)
		if answer, err := l.dialer.Ask(l.link.ctx, p); err == nil {
			answers <- answer
		}
	}()
	select {
	case answer, answered = <-answers:
	case <-l.link.Done():
	}
	return answer, answered
}

// refuse ends the link with an error of kind fault.Auth, and returns the link's error.
func (l *login) refuse(format string, args ...any) error {
	l.link.fail(fault.New(fault.Auth, format, args...))
	return l.link.Err()
}

// printable keeps a server's words from driving the user's terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}
