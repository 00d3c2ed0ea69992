package resourcemgr

import (
	"cmp"
	"context"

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
	ErrorKind    fault.Kind   `json:"errorKind,omitempty" jsonschema:"As in an error reply. With auth, the manager waits for manager/start or a new job."`
	Capabilities []string     `json:"capabilities,omitempty" jsonschema:"The commands that its definition has, such as hold and nodes, and whether it takes an array or after."`
}

// manager is one manager's life in this process. The Service's mutex guards it.
type manager struct {
	shown   Manager
	session *session
	// paused is whether the user stopped it, so that only a new use starts it.
	paused bool
	// attempt is the start that is under way, or the last one if that failed.
	attempt *attempt
	access
}

func (s *Service) manager(name string) *manager {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.managers[name] == nil {
		s.managers[name] = &manager{shown: Manager{Config: Config{Name: name}, State: stopped}, access: access{dialing: make(chan struct{}, 1)}}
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

// show changes a manager's state. The caller holds the lock.
func (s *Service) show(m *manager, state ManagerState, err error) {
	oldState, oldError := m.shown.State, m.shown.Error
	if m.shown.set(state, err); m.shown.State != oldState || m.shown.Error != oldError {
		s.ManagerChanged(m.shown)
	}
}

func (m *Manager) set(state ManagerState, err error) {
	m.State, m.Error, m.ErrorKind = state, "", ""
	if err != nil {
		m.State, m.Error, m.ErrorKind = failing, err.Error(), fault.Of(err).Kind
	}
}

func capabilities(definition *definitions.Definition) []string {
	if definition == nil {
		return nil
	}
	names := definition.Verbs()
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
		shown.set(failing, err)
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

// StartManager starts a manager, and makes sure that its scheduler answers.
func (s *Service) StartManager(ctx context.Context, name string) (Manager, error) {
	if _, _, err := s.Config(name); err != nil {
		return Manager{}, err
	}
	session, err := s.obtain(ctx, name, byName)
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

// StopManager stops watching a manager's jobs, and logs out of its host.
// They go on, and are stale until it starts again.
func (s *Service) StopManager(name string) (Manager, error) {
	shown, err := s.Manager(name)
	if err != nil {
		return shown, err
	}
	m := s.manager(shown.Name)
	s.mu.Lock()
	watched := m.session != nil
	m.end()
	m.paused = true
	s.show(m, stopped, nil)
	s.mu.Unlock()
	s.logOut(m)
	for _, r := range s.jobs.liveRecords(shown.Name) {
		if watched {
			s.markStale(r)
		}
	}
	return s.Manager(name)
}
