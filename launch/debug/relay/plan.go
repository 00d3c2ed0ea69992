// Package relay is what Slipway runs on a cluster to debug there or to forward a port, as "slipway relay ROLE".
//
//   - hub runs on the login node, for as long as its input lasts. It joins the connections of
//     all ranks into that one channel, and starts relays on a running job's nodes.
//   - rank takes a rank's place under the launcher, and runs the program under gdb, gdbserver or an adapter.
//   - attach serves the ranks of one node that are running already.
//   - forward leads to a loopback port on its node.
//   - keep is the parent of a launch's wrapper.
//   - share keeps the gdb that the ranks of a launch have in common on one node.
//   - exec is the last step between a debugger and the program, and hold is that for a shared gdb.
//
// This file and calls.go say what crosses between a session and its relays. A job keeps
// the relays that it was submitted with, which may be older than the session. So the
// JSON names are fixed, and wire_test.go holds them.
package relay

import (
	"time"

	"slipway/launch/debug/adapter"
	"slipway/launch/debug/gdb"
	"slipway/launch/rankset"
	"slipway/resourcemgr/jobscript"
)

// Protocol is what "slipway relay protocol" prints. It changes with anything in this file or in calls.go.
const Protocol = "slipway relay 6"

// version is the number in Protocol.
const version = 6

// CanDrive reports whether a session can speak to the relays that a job was submitted with.
// Those of protocol 2 differ only in how they attach, which a job's own relays never do.
// Those before 5 cannot forward a port, which they never do either.
// Those before 6 lack some calls, which Call.KnownTo tells.
func CanDrive(protocol string) bool {
	return protocol == Protocol || IsOlder(protocol)
}

// IsOlder is Hello.IsOlder for the relays that a job was submitted with.
func IsOlder(protocol string) bool {
	return protocol == "slipway relay 5" || protocol == "slipway relay 4" || KeepsOwnFiles(protocol)
}

// KeepsOwnFiles reports whether each relay has a file OCCASION.RANK for each mark and sample, in place of its slots.
func KeepsOwnFiles(protocol string) bool {
	return protocol == "slipway relay 2" || protocol == "slipway relay 3"
}

// The files within a job's folder.
const (
	PlanFile = jobscript.DebugFolder + "/plan"
	// endpointFile holds a channel.Endpoint. The relays of queued jobs look for it under this name.
	endpointFile = jobscript.DebugFolder + "/door"
	// AskFile holds the latest request for stacks. It is in jobscript.StacksFolder, whose name ends
	// in .TASK in an array. Beside it, a file of slots for each occasion holds the ranks' samples.
	AskFile = "ask"
	// AskVariables ends a request that is for variables too.
	AskVariables = "+variables"
	// MarksFile is there too. Each of its slots has a rank, and then the occasions that it has had.
	MarksFile = "marks"
)

// RanksVariable names the ranks that "relay attach" is to serve.
const RanksVariable = "SLIPWAY_ATTACH"

// Mode says who drives a rank's debugger.
type Mode string

// The modes: a DAP session, an editor's own gdb, or nobody.
const (
	Session    Mode = "session"
	Server     Mode = "server"
	Unattended Mode = "unattended"
)

// Choices lists the modes.
func (Mode) Choices() []string { return []string{string(Session), string(Server), string(Unattended)} }

// Plan is what all relays of a job are to do.
type Plan struct {
	Mode Mode `json:"mode"`
	// Ranks are those under the debugger. The rest run free.
	Ranks rankset.Set `json:"ranks"`
	// Debugger is the command of gdb, or in the mode server of gdbserver.
	Debugger []string    `json:"debugger"`
	Options  gdb.Options `json:"options"`
	// Adapter is set in place of those two if the program's processes bring their own debuggers.
	Adapter *AdapterPlan `json:"adapter,omitempty"`
	// Grace is how long to wait for a session, and Deadline when to record stacks, from the job's start.
	Grace    time.Duration `json:"grace,omitempty"`
	Deadline time.Duration `json:"deadline,omitempty"`
	// Launched is whether a launcher starts the ranks. Forward is whether signals reach the relay alone.
	Launched bool `json:"launched,omitempty"`
	Forward  bool `json:"forward,omitempty"`
	// WrapperWords is how many words of a rank's command are the launch's wrapper. With Unbuffered, the relay turns
	// off buffering within that.
	WrapperWords int  `json:"wrapperWords,omitempty"`
	Unbuffered   bool `json:"unbuffered,omitempty"`
	// Inside is whether the relay itself runs within the wrapper, where its pids may not be the node's.
	Inside bool `json:"inside,omitempty"`
	// Input is whether rank 0 reads what the user types, and Labelled whether its lines of output get its number.
	Input    bool `json:"input,omitempty"`
	Labelled bool `json:"labelled,omitempty"`
	// Separate gives each rank a gdb of its own, even where those of a node could share one.
	Separate bool `json:"separate,omitempty"`
}

// AdapterPlan says how processes with a debug adapter are driven.
type AdapterPlan struct {
	Options adapter.Options `json:"options"`
	// Ranks is how many the job has, whether they are debugged or not.
	Ranks int `json:"ranks"`
}

// ForwardPlan is the argument of "relay forward". It holds no secret, since other users can read arguments.
type ForwardPlan struct {
	// Directory and Session are those of the hub, and Instance goes into the relay's Hello.
	Directory string `json:"directory"`
	Session   string `json:"session"`
	Instance  string `json:"instance"`
	Port      int    `json:"port"`
	// Grace is how long open connections are kept for a session that is lost.
	Grace time.Duration `json:"grace"`
	// Process is one of the job's on this node. While it lives, the job does.
	Process Target `json:"process"`
}

// HubConfig is the first line of a hub's input.
type HubConfig struct {
	// Directory is the job's folder. With Remove it is the hub's own, and goes with it.
	Directory string `json:"Directory"`
	Remove    bool   `json:"Remove"`
	// Own is whether the hub makes the folder if it is absent. A job's folder that is gone is not made again.
	Own bool `json:"Own,omitempty"`
	// Session names the session. With Resume, the hub gives way if another has come since.
	Session string `json:"Session"`
	Resume  bool   `json:"Resume"`
	// Loopback is for ranks on the hub's own machine. Address and Ports are the user's.
	Loopback bool   `json:"Loopback"`
	Address  string `json:"Address"`
	Ports    string `json:"Ports"`
}

// HubReady is the first line of a hub's output.
type HubReady struct {
	Error string `json:"Error"`
	// Taken is whether another session has the job.
	Taken bool `json:"Taken"`
}

// NodeCommand is a command that a hub is to run, to start relays on a node.
type NodeCommand struct {
	Argv  []string `json:"Argv"`
	Env   []string `json:"Env"`
	Unset []string `json:"Unset"`
	Input string   `json:"Input"`
	// Stays is whether the command outlives the hub. One more line from the session ends it.
	Stays bool `json:"Stays,omitempty"`
}

// NodeCommandResult is how that command ended.
type NodeCommandResult struct {
	Failed bool   `json:"Failed"`
	Output string `json:"Words"`
}

// Hello is the first line of each connection from a relay.
type Hello struct {
	Rank int    `json:"Rank"`
	Host string `json:"Host"`
	// Instance tells a relay that has come back from another that claims its rank.
	Instance string `json:"Instance"`
	// Round is the line of jobscript.RoundFile when it started.
	Round string `json:"Round"`
	// Version is the number of the relay's protocol, or 0 before protocol 6.
	Version int `json:"Version,omitempty"`
	// Worker is set if the connection is for a process that Rank has started.
	Worker *Worker `json:"Worker,omitempty"`
}

// Worker says which number a worker is to have in the session.
type Worker struct {
	// Rank is set if a launcher, such as torchrun, has numbered it. Otherwise it gets a number from Ranks on.
	Rank  *int `json:"Rank,omitempty"`
	Ranks int  `json:"Ranks"`
}

// The occasions on which ranks record their stacks.
const (
	OnCrash    = "crash"
	OnWalltime = "walltime"
	// OnError is for the first exception that a rank may survive. That rank alone records.
	OnError   = "error"
	OnRequest = "request"
	// These have no stacks. They tell whether a rank can be asked: it has got a gdb,
	// that gdb has left it, or it has ended.
	onStart = "start"
	OnFree  = "free"
	OnExit  = "exit"
)

// Sample is where one rank was.
type Sample struct {
	Rank int       `json:"rank"`
	Time time.Time `json:"time"`
	// Asked is the line of AskFile that it answers.
	Asked  string      `json:"asked,omitempty"`
	Stacks []gdb.Stack `json:"stacks,omitempty"`
	// Cause is set if the rank has crashed, and Message too unless that was by a signal.
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message,omitempty"`
	Error   string `json:"error,omitempty"`
}
