package forward

import (
	"slipway/definitions/fault"
)

// Ports names the two ends of a forward.
type Ports struct {
	ID        string `json:"id"`
	Task      *int   `json:"task,omitempty" jsonschema:"One task of an array."`
	Port      int    `json:"port" jsonschema:"The port on the node's loopback."`
	Rank      *int   `json:"rank,omitempty" jsonschema:"Whose node, as in job/processes. By default that of rank 0, or the one that runs the job's script."`
	LocalPort int    `json:"localPort,omitempty" jsonschema:"The port here. By default the same number if that is free, and else any."`
}

func (p Ports) check() error {
	const lastPort = 65535
	var problems fault.Problems
	if p.Port < 1 || p.Port > lastPort {
		problems.Add("port", "must be from 1 to %d", lastPort)
	}
	if p.LocalPort < 0 || p.LocalPort > lastPort {
		problems.Add("localPort", "must be from 1 to %d", lastPort)
	}
	if p.Rank != nil && *p.Rank < 0 {
		problems.Add("rank", "cannot be negative")
	}
	return problems.Err()
}

// rank returns the rank, which is 0 by default.
func (p Ports) rank() int {
	if p.Rank == nil {
		return 0
	}
	return *p.Rank
}

// Request asks for a forward.
type Request struct {
	Ports
	Debug map[string]any `json:"debug,omitempty" jsonschema:"As in a launch, and in place of the job's own. Only address, ports and platform count, which say how a node reaches the login node."`
}

// State says what becomes of a connection to a forward.
type State string

// The states. Closed is final.
const (
	Waiting      State = "waiting"
	Open         State = "open"
	Reconnecting State = "reconnecting"
	Closed       State = "closed"
)

// Choices lists the states.
func (State) Choices() []string {
	return []string{string(Waiting), string(Open), string(Reconnecting), string(Closed)}
}

// Forward is what clients are told about a forward.
type Forward struct {
	ID      string `json:"id"`
	Task    *int   `json:"task,omitempty"`
	Port    int    `json:"port"`
	Rank    *int   `json:"rank,omitempty"`
	Node    string `json:"node"`
	Address string `json:"address" jsonschema:"Where to connect here, such as 127.0.0.1:8888. It never changes."`
	State   State  `json:"state" jsonschema:"It is waiting while no server of this user's listens on the node, and open while one does."`
	Message string `json:"message,omitempty" jsonschema:"Why it is not open; or that another user's connection was refused."`
}
