package resourcemgr

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/remote"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/lifecycle"
)

const (
	// linkPatience is how long a request that is under way waits for a dropped link to come back.
	linkPatience = time.Minute
	// loginPatience is long enough to fetch a token from another room.
	loginPatience = 10 * time.Minute
)

// Prompt is a question that a login has for the user.
type Prompt struct {
	Manager string `json:"manager"`
	Kind    string `json:"kind" jsonschema:"password, passphrase, challenge (such as a one-time code) or hostKey, which the answer yes accepts."`
	Message string `json:"message" jsonschema:"It names the hop that asks."`
	Echo    bool   `json:"echo" jsonschema:"The answer is no secret, and may be shown as it is typed."`
}

// Alias is a host that the SSH configuration names.
type Alias = sshlink.Alias

// Aliases lists the hosts of an SSH configuration, by default the user's own. It runs nothing.
func Aliases(configFile string) ([]Alias, error) { return sshlink.Aliases(configFile) }

// access is a manager's way to its host. It outlasts changes of the other settings.
type access struct {
	// dialer remembers the keys that the user has unlocked.
	dialer *sshlink.Dialer
	link   *remote.Link
	// dialing is held, by whoever has put something in, during a login.
	dialing chan struct{}
	// prompts is whether the last login needed the user.
	prompts bool
	// wanted is whether to log in again even with no live job, and trying whether a goroutine sees to it.
	wanted, trying bool
}

// connect returns a manager's host, and the link to it if it is not this machine.
func (s *Service) connect(ctx context.Context, m *manager, config Config, asked *atomic.Bool) (host.Host, *remote.Link, error) {
	if config.Host == "" {
		machine, err := host.Local(ctx, config.Shell, string(config.Setup))
		return machine, nil, err
	}
	link, err := s.logIn(ctx, m, config, asked)
	if err != nil {
		return nil, nil, err
	}
	machine, err := link.Host(ctx, config.Shell, string(config.Setup))
	if err != nil && link.Err() != nil {
		// An account that has expired lets the user in, and then runs no shell.
		s.mu.Lock()
		defer s.mu.Unlock()
		asked.Store(m.prompts)
	}
	return machine, link, err
}

// logIn returns the manager's link, and makes one only if it has none that lives.
func (s *Service) logIn(ctx context.Context, m *manager, config Config, asked *atomic.Bool) (*remote.Link, error) {
	select {
	case m.dialing <- struct{}{}:
		defer func() { <-m.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s.mu.Lock()
	link, dialer := m.link, m.dialer
	known := dialer != nil && dialer.Host == config.Host && dialer.ConfigFile == config.SSHConfig
	inUse := !known && m.session != nil
	s.mu.Unlock()
	switch {
	case known && link != nil && link.Err() == nil:
		return link, nil
	case inUse:
		return nil, fault.New(fault.Conflict, "the manager %s is running on another host; stop it first, or name the definition", config.Name)
	case !known:
		s.logOut(m)
		dialer = &sshlink.Dialer{Host: config.Host, ConfigFile: config.SSHConfig}
	}
	var prompted atomic.Bool
	dialer.Ask = func(ctx context.Context, p sshlink.Prompt) (string, error) {
		prompted.Store(true)
		return s.Ask(ctx, Prompt{Manager: config.Name, Kind: p.Kind, Message: p.Message, Echo: p.Echo})
	}
	ctx, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	link, err := remote.Open(ctx, dialer)
	asked.Store(err != nil && prompted.Load())
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && ctx.Err() != nil {
		link.Close()
	}
	m.dialer, m.link, m.prompts = dialer, link, prompted.Load()
	return link, err
}

func (s *Service) logOut(m *manager) {
	s.mu.Lock()
	link := m.link
	m.link, m.wanted = nil, false
	s.mu.Unlock()
	if link != nil {
		link.Close()
	}
}

// outliveLink waits for the link's death, unless the session ends first.
func (c *session) outliveLink() {
	select {
	case <-c.ctx.Done():
	case <-c.link.Done():
		c.abandonLink()
	}
}

// abandonLink ends a session whose link has died. The next session looks into every
// live job, as that of a new process would, so nothing that this one missed is lost.
func (c *session) abandonLink() {
	s, m := c.service, c.manager
	s.mu.Lock()
	current := m.session == c && s.ctx.Err() == nil
	if current {
		m.end()
		// Until this closes, whoever wants the manager waits, so that the jobs turn stale before they turn fresh.
		m.attempt = &attempt{config: c.config, cancel: func() {}, lost: true, done: make(chan struct{})}
		s.show(m, failing, c.link.Err())
	}
	lost := m.attempt
	s.mu.Unlock()
	if !current {
		return
	}
	for _, r := range s.jobs.liveRecords(c.config.Name) {
		s.markStale(r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	lost.err, lost.ended, lost.pause = c.link.Err(), time.Now(), 250*time.Millisecond
	close(lost.done)
	// With nothing to watch, the user is not asked for a code.
	if m.wanted = !m.prompts; m.attempt == lost {
		s.keepTrying(m)
	}
}

// keepTrying logs in again, after pauses that double, for as long as there is a
// reason to and the host is merely out of reach. It runs under the lock.
func (s *Service) keepTrying(m *manager) {
	if m.trying || m.attempt.config.Host == "" {
		return
	}
	m.trying = true
	name := m.attempt.config.Name
	s.background.Go(func() {
		for s.ctx.Err() == nil {
			watched := slices.ContainsFunc(s.jobs.liveRecords(name), func(r *record) bool { return r.State != lifecycle.Submitting })
			s.mu.Lock()
			a := m.attempt
			m.trying = a != nil && (watched || m.wanted) && fault.Is(a.err, fault.Unreachable) && !a.refused()
			if !m.trying {
				s.mu.Unlock()
				return
			}
			due := time.Until(a.ended.Add(a.pause))
			s.mu.Unlock()
			select {
			case <-s.ctx.Done():
			case <-time.After(max(due, 250*time.Millisecond)):
				if !s.paused(name) {
					if c, err := s.obtain(s.ctx, name, inPassing); err == nil {
						c.askAll(0)
					}
				}
			}
		}
	})
}

// hostOf returns the session on the host that has a job's files.
func (s *Service) hostOf(ctx context.Context, r *record, why occasion) (*session, error) {
	// Followed outputs ask often, so they are spared the reading of the manager's file.
	if c := s.running(r.Manager); why == inPassing && c != nil && !c.lost() && c.config.Host == r.Host {
		return c, nil
	}
	config, _, err := s.Config(r.Manager)
	if fault.Is(err, fault.NotFound) || (err == nil && config.Host != r.Host) {
		return nil, moved(r)
	}
	c, err := s.obtain(ctx, r.Manager, why)
	if err == nil && c.config.Host != r.Host {
		// Its file cannot be read, or has just been edited.
		return nil, moved(r)
	}
	return c, err
}

func moved(r *record) error {
	return fault.New(fault.NotFound, "job %s is on %s, where the manager %s no longer leads; add it again with that host", r.ID, cmp.Or(r.Host, "this machine"), r.Manager)
}

// regain waits for the next session on a job's host.
func (s *Service) regain(r *record) (*session, error) {
	for deadline := time.Now().Add(linkPatience); ; {
		if s.paused(r.Manager) || s.closing.Err() != nil {
			return nil, fault.New(fault.Unreachable, "the link to %s was lost or closed", r.Host)
		}
		c, err := s.hostOf(s.closing, r, inPassing)
		if !fault.Is(err, fault.Unreachable) || time.Now().After(deadline) {
			return c, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
