package sharedlogin

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/resourcemgr/internal/notify"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/private"
)

const (
	// defaultKeep is how long a login that needed an answer outlasts its last user.
	defaultKeep = 10 * time.Minute
	// checkInterval is how often a holder looks at the clock and at its files. A timer would stand still while the
	// laptop sleeps.
	checkInterval = 2 * time.Second
	// farewellTimeout is the longest that a holder that ends waits for a user, which may be suspended.
	farewellTimeout = 2 * time.Second
)

// holder has the login to one destination. It outlasts a link that dies, for as long as it has users, and so do the
// keys that they have unlocked.
//
// Its goroutines are run, one that accepts, two for each connection, and one for each call, attempt and link.
// All end with the process.
type holder struct {
	card     card
	listener net.Listener
	config   *ssh.ServerConfig
	dial     Dial
	adopt    Adopt

	changed     notify.Signal
	connections sync.WaitGroup
	// ended closes once the card is gone and the link closed.
	ended chan struct{}

	mu sync.Mutex
	// awaited is whether the process that started this one has yet to attach.
	awaited bool
	ending  bool
	users   map[*user]bool
	// dialers has each route that a user has asked for.
	dialers map[Route]*sshlink.Dialer
	// link is the latest, which may have died. attempt is nil unless a login is under way.
	link    *heldLink
	attempt *attempt
	// everPrompted is whether any login has needed an answer.
	everPrompted bool
	// keptUntil has, by the name of each manager that has used the login, when that lets it go.
	keptUntil map[string]time.Time
}

// user is the holder's side of a connection from another process. holder.mu guards its fields.
type user struct {
	conn ssh.Conn
	// wish is its latest request for the login.
	wish opening
	// refusal is why it may not log in unasked.
	refusal error
	hosts   []handle
}

func newHolder(given orders, dial Dial, adopt Adopt) (*holder, error) {
	public, secret, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(secret)
	if err != nil {
		return nil, err
	}
	listener, err := private.Listen("login")
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname()
	h := &holder{
		card: card{
			Destination: given.Destination,
			Protocol:    protocol(),
			Machine:     machine,
			PID:         os.Getpid(),
			Address:     listener.Addr().String(),
			Key:         public,
			Token:       rand.Text(),
			file:        filepath.Join(given.Folder, rand.Text()+cardSuffix),
		},
		listener:  listener,
		dial:      dial,
		adopt:     adopt,
		changed:   notify.New(),
		ended:     make(chan struct{}),
		awaited:   true,
		users:     map[*user]bool{},
		dialers:   map[Route]*sshlink.Dialer{},
		keptUntil: map[string]time.Time{},
	}
	h.config = &ssh.ServerConfig{NoClientAuth: true, NoClientAuthCallback: h.checkToken}
	h.config.AddHostKey(signer)
	if err := h.card.write(); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return h, nil
}

func (h *holder) checkToken(conn ssh.ConnMetadata) (*ssh.Permissions, error) {
	if subtle.ConstantTimeCompare([]byte(conn.User()), []byte(h.card.Token)) == 0 {
		return nil, errors.New("wrong token")
	}
	return &ssh.Permissions{}, nil
}

// change runs edit under the lock, and then decides whether the holder is to end.
func (h *holder) change(edit func()) (ending bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
	isKept := h.liveLink() != nil && wallClock().Before(h.until())
	if !h.awaited && len(h.users) == 0 && !isKept {
		h.ending = true
	}
	h.changed.Send()
	return h.ending
}

// wallClock goes on while the machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

func (h *holder) liveLink() *heldLink {
	if h.link == nil || h.link.Err() != nil {
		return nil
	}
	return h.link
}

// until returns when the login ends if it gets no new user.
func (h *holder) until() (latest time.Time) {
	for _, until := range h.keptUntil {
		if until.After(latest) {
			latest = until
		}
	}
	return latest
}

func (h *holder) isEnding() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ending
}

func (h *holder) run(ctx context.Context) {
	h.connections.Go(func() {
		private.AcceptAll(h.listener, func(socket net.Conn) { h.connections.Go(func() { h.serve(socket) }) })
	})
	checks := time.NewTicker(checkInterval)
	defer checks.Stop()
	for !h.isEnding() {
		select {
		case <-ctx.Done():
			h.change(func() { h.ending = true })
		case <-checks.C:
			h.check()
		case <-h.changed:
		}
	}
	h.end()
}

// check keeps no login that nobody could find, and so nobody could end.
func (h *holder) check() {
	isHidden := socketIsGone(h.card.Address)
	if _, err := os.Lstat(h.card.file); os.IsNotExist(err) && !isHidden {
		// A process in a container may have taken the card for stale.
		isHidden = h.card.write() != nil
	}
	h.change(func() {
		if isHidden {
			clear(h.keptUntil)
		}
	})
}

func (h *holder) end() {
	_ = os.Remove(h.card.file)
	_ = h.listener.Close()
	h.mu.Lock()
	users, link, attempt := slices.Collect(maps.Keys(h.users)), h.link, h.attempt
	h.mu.Unlock()
	for _, u := range users {
		_ = u.conn.Close()
	}
	if attempt != nil {
		attempt.giveUp()
		<-attempt.done
	}
	if link != nil {
		link.Close()
	}
	close(h.ended)
	// Whoever has ended the login is yet to be told that it has.
	waitAtMost(farewellTimeout, &h.connections)
}

func waitAtMost(timeout time.Duration, group *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		group.Wait()
	}()
	select {
	case <-done:
	case <-time.After(timeout):
	}
}

// serve answers one connection until it ends.
func (h *holder) serve(socket net.Conn) {
	conn, channels, requests, err := ssh.NewServerConn(socket, h.config)
	if err != nil {
		return
	}
	defer conn.Close()
	u := &user{conn: conn}
	defer h.detach(u)
	go func() {
		for channel := range channels {
			go h.serveCall(u, channel)
		}
	}()
	for request := range requests {
		_ = request.Reply(h.answer(u, request))
	}
}

func (h *holder) answer(u *user, request *ssh.Request) (ok bool, payload []byte) {
	switch request.Type {
	case attachRequest:
		isStarter, _ := decode[bool](bytes.NewReader(request.Payload))
		return !h.change(func() {
			// The end of the input comes later, and much later if a child of the starter has yet to exec.
			h.awaited = h.awaited && !isStarter
			if !h.ending {
				h.users[u] = true
			}
		}), nil
	case leaveRequest:
		if h.detach(u) {
			<-h.ended
		}
		return true, nil
	case statusRequest:
		if h.isSubject(request.Payload) {
			return h.status()
		}
	case logOutRequest:
		if h.isSubject(request.Payload) {
			h.logOut()
			return true, nil
		}
	}
	return false, nil
}

// detach takes note that a user has gone, and reports whether the holder is to end.
func (h *holder) detach(u *user) (ending bool) {
	return h.change(func() {
		if !h.users[u] {
			return
		}
		delete(h.users, u)
		keep := u.wish.Keep
		if keep < 0 && h.everPrompted {
			keep = defaultKeep
		}
		h.keptUntil[u.wish.Manager] = wallClock().Add(keep)
	})
}

func (h *holder) isSubject(payload []byte) bool {
	var about subject
	if json.Unmarshal(payload, &about) != nil {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return about.Destination == h.card.Destination || h.dialers[about.Route] != nil
}

func (h *holder) status() (open bool, encoded []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	link := h.liveLink()
	if link == nil || h.ending {
		return false, nil
	}
	processes := map[int]bool{}
	for u := range h.users {
		if u.wish.PID != 0 {
			processes[u.wish.PID] = true
		}
	}
	status := Status{Since: link.since.UTC(), Processes: len(processes), Holder: h.card.PID}
	if len(processes) == 0 {
		status.Until = h.until().UTC()
	}
	encoded, err := json.Marshal(status)
	return err == nil, encoded
}

// logOut tells the users before it ends, since they would otherwise take that for a lost link, and log in again.
func (h *holder) logOut() {
	_ = os.Remove(logoutFile(filepath.Dir(h.card.file), h.card.Destination) + overSuffix)
	var told sync.WaitGroup
	h.change(func() {
		for u := range h.users {
			told.Go(func() { _, _, _ = u.conn.SendRequest(loggedOutNotice, false, nil) })
		}
	})
	waitAtMost(farewellTimeout, &told)
	h.change(func() { h.ending = true })
	<-h.ended
}

// announceLoss tells the users once a link has died.
func (h *holder) announceLoss(link *heldLink) {
	<-link.Done()
	notice := encode(lostLink{Link: link.number, Error: *failureOf(link.Err())})
	h.change(func() {
		for u := range h.users {
			go u.conn.SendRequest(lostNotice, false, notice) //nolint:errcheck // The user has gone then.
		}
	})
}
