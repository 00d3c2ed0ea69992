package definitions

import (
	"io"
	"slices"
	"strings"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/parser"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// The commands that Slipway knows how to use. docs/definitions.md says when each runs.
const (
	Detect      = "detect"
	Submit      = "submit"
	Interactive = "interactive"
	Status      = "status"
	History     = "history"
	Find        = "find"
	Cancel      = "cancel"
	Hold        = "hold"
	Release     = "release"
	Suspend     = "suspend"
	Resume      = "resume"
	Signal      = "signal"
	Processes   = "processes"
	Enter       = "enter"
	Queues      = "queues"
	Nodes       = "nodes"
	Jobs        = "jobs"
	// These two only help Slipway to follow a job, and are no capabilities of a manager.
	RequeueCodes = "requeueCodes"
	Locate       = "locate"
	// Usage tells what finished jobs have used. It is no capability either.
	Usage = "usage"
	// JobDetails tells all about one job of anybody's, JobShares how many cores jobs have on each of their nodes, and
	// NodeLoad what the nodes measure. They are no capabilities either.
	NodeLoad   = "nodeLoad"
	JobDetails = "jobDetails"
	JobShares  = "jobShares"
	// Site tells how the scheduler is set up, as defaults for attributes. It is no capability either.
	Site = "site"
	// Renew restarts an allocation's idle time. Only the definition that Within returns has it.
	Renew = "renew"

	// These are a profiler's, and the second also a debugger's.
	ListVariants = "variants"
	Check        = "check"
	Collect      = "collect"
	// Probe takes the place of a profiler's Check while one is being chosen.
	Probe = "probe"
	// CheckLocal is a debugger's Check for Slipway's own machine.
	CheckLocal = "checkLocal"
)

var (
	queries = []string{Detect, Status, History, Find, Processes, Queues, Nodes, Jobs}
	actions = []string{Submit, Interactive, Cancel, Hold, Release, Suspend, Resume, Signal, Enter}
)

// Command is something to run on a host.
type Command struct {
	Argv    template.Argv                     `json:"argv,omitempty" jsonschema:"The program and its arguments. A list inside the list is left out as a whole if a value in it is unset."`
	Stdin   template.Template                 `json:"stdin,omitzero" jsonschema:"A file to give as standard input."`
	Env     document.Table[template.Template] `json:"env,omitzero" jsonschema:"Variables to set for the command."`
	Unset   []string                          `json:"unset,omitempty" jsonschema:"Variables to hide from the command. A final * stands for any ending."`
	Timeout document.Duration                 `json:"timeout,omitempty" jsonschema:"When to end the command; 60s by default."`
	Parser  string                            `json:"parser,omitempty" jsonschema:"The parser of its output."`
	Detach  bool                              `json:"detach,omitempty" jsonschema:"submit: the command is the job itself. It starts in a session of its own, and its pid is the nativeId."`
	Cluster template.Template                 `json:"cluster,omitzero" jsonschema:"interactive: the cluster that takes the job, if commands must name it."`
	PerNode bool                              `json:"perNode,omitempty" jsonschema:"processes: run it once for each of the job's nodes, given as .node."`
	Merge   string                            `json:"merge,omitempty" jsonschema:"queues, nodes: another command whose records, matched by name, fill in what these lack. With jobs, the jobs are counted by queue and listed by node."`
}

// Invocation is a rendered command.
type Invocation struct {
	Argv    []shell.Word
	Stdin   shell.Word
	Env     []Variable
	Unset   []string
	Timeout time.Duration
	Detach  bool
	Cluster string
}

// Command renders the named command. It is an unsupported error if there is none.
func (s *Scope) Command(name string) (invocation Invocation, err error) {
	command := s.definition.Commands.Get(name)
	if command == nil {
		return invocation, fault.New(fault.Unsupported, "the definition %s has no commands.%s", s.definition.Name, name)
	}
	key := "commands." + name
	invocation = Invocation{Unset: command.Unset, Timeout: command.Timeout.Or(time.Minute), Detach: command.Detach}
	if invocation.Argv, err = command.Argv.Render(s.data); err != nil {
		return invocation, s.blame(key+".argv", err)
	}
	if len(invocation.Argv) == 0 {
		return invocation, fault.New(fault.Unsupported, "%s has no way to %s with these settings", s.definition.Name,
			name)
	}
	if invocation.Stdin, err = command.Stdin.Word(s.data); err != nil {
		return invocation, s.blame(key+".stdin", err)
	}
	cluster, err := command.Cluster.Word(s.data)
	if err != nil {
		return invocation, s.blame(key+".cluster", err)
	}
	invocation.Cluster = string(cluster)
	invocation.Env, err = s.variables(key+".env", &command.Env)
	return invocation, err
}

// Record is what a parser read about one job, queue, node or process.
type Record = parser.Record

// SignalName returns the usual name of a signal given as "sigterm", "TERM" or
// "15", or "" if there is no such signal.
func SignalName(written string) string { return parser.SignalName(written) }

// SignalNumber returns the number that a signal has on Linux, or 0.
func SignalNumber(name string) int { return parser.SignalNumber(name) }

// Reading is what came of parsing a command's standard output.
type Reading struct {
	records int
	unread  []string
	err     error
}

// Read parses the standard output of the named command to its end.
func (d *Definition) Read(command string, stdout io.Reader, emit func(Record)) Reading {
	// A command without a parser yields only lines, for the error message.
	reader := &parser.Parser{Format: "blocks", Start: never}
	if known := d.Commands.Get(command); known != nil && known.Parser != "" {
		reader = d.Parsers.Get(known.Parser)
	}
	var reading Reading
	reading.unread, reading.err = reader.Read(stdout, func(record Record) {
		if command == Submit && record.NativeID == "" {
			return
		}
		reading.records++
		record.Foreign = record.Foreign && !d.mayLoseTag
		emit(record)
	})
	// The command must not block on output that a failed parser left unread.
	_, _ = io.Copy(io.Discard, stdout)
	return reading
}

// Parse is Read and Judge for saved output, with which the author of a definition tries a parser. So it also reports
// cases that clash. For the command "forgotten" it is ReadLog.
func (d *Definition) Parse(command, stdout, stderr string, exitCode int) ([]Record, error) {
	if command == "forgotten" && d.Forgotten.Parser != "" {
		last, err := d.ReadLog([]byte(stdout), "")
		if err != nil {
			return []Record{last}, err
		}
		return []Record{last}, d.findClash(d.Forgotten.Parser, stdout)
	}
	if !d.Commands.Has(command) {
		return nil, fault.At("command", "%s has no such command%s", d.Name, fault.Suggest(command, d.Commands.Keys()))
	}
	records := []Record{}
	collect := func(record Record) { records = append(records, record) }
	reading := d.Read(command, strings.NewReader(document.Text([]byte(stdout))), collect)
	if err := d.Judge(command, reading, stderr, exitCode).Err(d.Name + " " + command); err != nil {
		return records, err
	}
	return records, d.findClash(d.Commands.Get(command).Parser, stdout)
}

func (d *Definition) findClash(parserName, output string) error {
	if !d.Parsers.Has(parserName) {
		return nil
	}
	if err := d.Parsers.Get(parserName).FindClash(strings.NewReader(document.Text([]byte(output)))); err != nil {
		return fault.At("parsers."+parserName, "%v", err)
	}
	return nil
}

func isAction(command string) bool { return slices.Contains(actions, command) || command == Renew }

// Verbs returns those of a scheduler's commands that users can ask for, without the ones that only help these.
func (d *Definition) Verbs() []string {
	return slices.DeleteFunc(slices.Clone(d.Commands.Keys()), func(name string) bool {
		return !slices.Contains(actions, name) && !slices.Contains(queries, name)
	})
}
