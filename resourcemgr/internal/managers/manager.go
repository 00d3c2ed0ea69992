// Package managers keeps the managers' settings, and starts, stops and reconnects them.
//
// A manager's life is the state machine in life.go. One goroutine for each manager, its owner, is all that touches
// it. Others send the owner events, and read the snapshot that it publishes. Each start has a goroutine too, since
// a login may wait for the user. Close ends them all.
package managers

import (
	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/sharedlogin"
)

// ManagerState says whether a manager is in touch with its scheduler.
type ManagerState string

// The states that clients see. A manager whose scheduler does not answer is in error, and
// goes on trying for as long as it has live jobs.
const (
	Stopped  ManagerState = "stopped"
	Starting ManagerState = "starting"
	Running  ManagerState = "running"
	InError  ManagerState = "error"
)

// Choices lists the states.
func (ManagerState) Choices() []string {
	return []string{string(Stopped), string(Starting), string(Running), string(InError)}
}

// Manager is a manager as clients see it.
type Manager struct {
	Config
	State        ManagerState        `json:"state"`
	Error        string              `json:"error,omitempty" jsonschema:"Why the state is error."`
	ErrorKind    fault.Kind          `json:"errorKind,omitempty" jsonschema:"As in an error reply. With auth, the manager waits for manager/start or a new job."`
	Capabilities []string            `json:"capabilities,omitempty" jsonschema:"The commands that its definition has, such as hold and nodes, and whether it takes an array, after or an allocation."`
	Login        *sharedlogin.Status `json:"login,omitempty" jsonschema:"The login to host that all Slipway processes share, if there is one. manager/changed has it only while the manager is connected."`
}

// setState sets the given state, or InError if there is an error.
func (m *Manager) setState(state ManagerState, err error) {
	m.State, m.Error, m.ErrorKind = state, "", ""
	if err != nil {
		m.State, m.Error, m.ErrorKind = InError, err.Error(), fault.Of(err).Kind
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
	if definition.Within() != nil {
		names = append(names, "allocation")
	}
	return names
}
