package resourcemgr

import (
	"cmp"
	"context"
	"reflect"
	"sync"

	"slipway/definitions"
	"slipway/definitions/fault"
)

// ManagerState says whether a manager is in touch with its scheduler.
type ManagerState string

// The states of a manager. One whose scheduler does not answer is in error, and
// goes on trying for as long as it has live jobs.
const (
	stopped  ManagerState = "stopped"
	starting ManagerState = "starting"
	running  ManagerState = "running"
	failing  ManagerState = "error"
)

// Choices lists the states.
func (ManagerState) Choices() []string {
	return []string{string(stopped), string(starting), string(running), string(failing)}
}

// Manager is a manager as clients see it.
type Manager struct {
	Config
	State        ManagerState `json:"state"`
	Error        string       `json:"error,omitempty" jsonschema:"Why the state is error."`
	Capabilities []string     `json:"capabilities,omitempty" jsonschema:"The commands that its definition has, such as hold and nodes, and whether it takes an array or after."`
}

// manager is one manager's life in this process.
type manager struct {
	// changing is held while the manager starts or stops.
	changing sync.Mutex

	// The Service's mutex guards the rest.
	shown   Manager
	session *session
	// paused is whether the user stopped it, so that only a new use starts it.
	paused bool
}

func (s *Service) manager(name string) *manager {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.managers[name] == nil {
		s.managers[name] = &manager{shown: Manager{Config: Config{Name: name}, State: stopped}}
	}
	return s.managers[name]
}

// running returns the named manager's session, or nil.
func (s *Service) running(name string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.managers[name]; m != nil {
		return m.session
	}
	return nil
}

func (s *Service) setState(m *manager, state ManagerState, err error) {
	var message string
	if err != nil {
		state, message = failing, err.Error()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.shown.State != state || m.shown.Error != message {
		m.shown.State, m.shown.Error = state, message
		s.ManagerChanged(m.shown)
	}
}

func capabilities(definition *definitions.Definition) []string {
	if definition == nil {
		return nil
	}
	names := append([]string{}, definition.Commands.Keys()...)
	for _, name := range []string{"array", "after"} {
		if definition.Honours(name) {
			names = append(names, name)
		}
	}
	return names
}

// Manager describes one manager. One whose file is broken is in error.
func (s *Service) Manager(name string) (Manager, error) {
	config, definition, err := s.Config(name)
	if config.Name == "" {
		return Manager{}, err
	}
	m := s.manager(config.Name)
	s.mu.Lock()
	defer s.mu.Unlock()
	m.shown.Config, m.shown.Capabilities = config, capabilities(definition)
	shown := m.shown
	if err != nil {
		shown.State, shown.Error = failing, err.Error()
	}
	return shown, nil
}

// ListManagers describes every manager.
func (s *Service) ListManagers() []Manager {
	var managers []Manager
	for _, name := range managerNames(s.configFiles()) {
		if manager, err := s.Manager(name); err == nil {
			managers = append(managers, manager)
		}
	}
	return managers
}

// use returns a manager's session, starting it or taking over new settings as needed.
func (s *Service) use(ctx context.Context, name string) (*session, error) {
	config, definition, err := s.Config(name)
	if err != nil {
		// A slip in an editor must not cut a running manager off from its jobs.
		if session := s.running(config.Name); session != nil {
			return session, nil
		}
		return nil, err
	}
	m := s.manager(config.Name)
	m.changing.Lock()
	defer m.changing.Unlock()
	if session := s.running(config.Name); session != nil && reflect.DeepEqual(session.config, config) {
		session.tools.Store(session.toolsFor(definition))
		return session, nil
	}
	s.follow()
	s.endSession(m)
	s.mu.Lock()
	m.paused, m.shown.Config, m.shown.Capabilities = false, config, capabilities(definition)
	s.mu.Unlock()
	s.setState(m, starting, nil)
	session, err := s.newSession(ctx, m, config, definition)
	if err == nil {
		s.mu.Lock()
		m.session = session
		s.mu.Unlock()
	}
	if s.setState(m, running, err); err == nil {
		session.monitor()
	}
	return session, err
}

// endSession ends the monitoring. Commands that are under way finish.
func (s *Service) endSession(m *manager) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.session != nil {
		m.session.stop()
	}
	m.session = nil
}

// StartManager starts a manager, and makes sure that its scheduler answers.
func (s *Service) StartManager(ctx context.Context, name string) (Manager, error) {
	if _, _, err := s.Config(name); err != nil {
		return Manager{}, err
	}
	session, err := s.use(ctx, name)
	if err != nil {
		return Manager{}, err
	}
	for _, probe := range []string{definitions.Queues, definitions.Detect} {
		if session.definition().Commands.Has(probe) {
			err = session.query(ctx, probe, definitions.Variables{}, func(definitions.Record) {})
			session.setHealth(err)
			break
		}
	}
	session.askAll(0)
	manager, errShown := s.Manager(name)
	return manager, cmp.Or(err, errShown)
}

// StopManager stops watching a manager's jobs. They go on, and are stale until it starts again.
func (s *Service) StopManager(name string) (Manager, error) {
	shown, err := s.Manager(name)
	if err != nil {
		return shown, err
	}
	m := s.manager(shown.Name)
	m.changing.Lock()
	defer m.changing.Unlock()
	watched := s.running(shown.Name) != nil
	s.endSession(m)
	s.mu.Lock()
	m.paused = true
	s.mu.Unlock()
	s.setState(m, stopped, nil)
	for _, r := range s.jobs.liveRecords(shown.Name) {
		if watched {
			s.markStale(r)
		}
	}
	return s.Manager(name)
}

// detect finds out which scheduler a host has. Each definition's own command
// decides; all are asked at once, since one whose server is down may hang.
func (s *Service) detect(ctx context.Context, config Config) (string, error) {
	machine, err := connect(ctx, config)
	if err != nil {
		return "", err
	}
	entries := s.Catalog.List(definitions.Scheduler)
	found := make([]bool, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		if definition, err := s.Catalog.Load(entry.Name); err == nil && definition.Detects() {
			probe := &session{config: config, host: machine}
			probe.tools.Store(probe.toolsFor(definition))
			asking.Go(func() {
				_ = probe.query(ctx, definitions.Detect, definitions.Variables{}, func(definitions.Record) { found[i] = true })
			})
		}
	}
	asking.Wait()
	var names []string
	for i, entry := range entries {
		if found[i] {
			names = append(names, entry.Name)
		}
	}
	switch len(names) {
	case 0:
		return "", cmp.Or(ctx.Err(), fault.At("definition", "no scheduler that Slipway knows answers on %s; name a definition, such as %s, or give a setup that puts the scheduler's commands in PATH", machine.Name(), Local))
	case 1:
		return names[0], nil
	}
	return "", fault.At("definition", "%s has the commands of several schedulers, %v; name one", machine.Name(), names)
}
