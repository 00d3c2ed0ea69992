// Package gdb drives one gdb, which holds one process, through GDB/MI. It runs beside
// that process, so that a request costs one round trip of a slow link however many
// commands it takes. The types in this file cross that link as JSON.
package gdb

// Options says how a process is debugged.
type Options struct {
	// Rank is the value of $rank in conditions and expressions.
	Rank int `json:"rank"`
	// Commands are console commands to run before the program is loaded.
	Commands []string `json:"commands,omitempty"`
	// Own holds the folders and files of the user's own libraries, whose symbols are loaded
	// as soon as they are mapped. The program's folder is always among them.
	Own []string `json:"own,omitempty"`
	// Python is nil if Stacks is to leave an interpreter's frames as they are.
	Python *Python `json:"python,omitempty"`
	Catching
}

// Breakpoint is a place to stop: a Line of one of Files, a Function, an Address, or a use of Data.
type Breakpoint struct {
	// ID is the caller's, and is above 0.
	ID int `json:"id"`
	// Files holds the names that one source may have on the host.
	Files    []string `json:"files,omitempty"`
	Line     int      `json:"line,omitempty"`
	Function string   `json:"function,omitempty"`
	Address  uint64   `json:"address,omitempty"`
	Data     Data     `json:"data,omitzero"`
	Access   Access   `json:"access,omitempty"`

	Condition string `json:"condition,omitempty"`
	// Skip is the number of hits to pass over.
	Skip int `json:"skip,omitempty"`
	// Log, with each {expression} filled in, is output in place of a stop.
	Log string `json:"log,omitempty"`
	// Printf is output likewise. It is a format in quotes and its values, as gdb's printf takes them.
	Printf string `json:"printf,omitempty"`
}

// Placed is what has become of a Breakpoint.
type Placed struct {
	ID int `json:"id"`
	// Verified is whether it is in code that is loaded. If not, Message says why.
	Verified bool   `json:"verified"`
	Message  string `json:"message,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Failed is whether it will stay unverified unless the user changes it.
	Failed bool `json:"failed,omitempty"`
}

// Motion is a way to go on.
type Motion string

// The motions. An instruction counts as a line for the last two.
const (
	Continue        Motion = "continue"
	Next            Motion = "next"
	Step            Motion = "step"
	Finish          Motion = "finish"
	NextInstruction Motion = "nextInstruction"
	StepInstruction Motion = "stepInstruction"
)

// Reason says why a process has stopped.
type Reason string

// The reasons. Crashed is for a signal that is a fault, and for an Exception or a trap.
const (
	AtEntry      Reason = "entry"
	AtBreakpoint Reason = "breakpoint"
	AtData       Reason = "data breakpoint"
	Stepped      Reason = "step"
	Paused       Reason = "pause"
	Crashed      Reason = "exception"
)

// Thread is one of the process's. The first is number 1.
type Thread struct {
	ID   int    `json:"id"`
	Name string `json:"name,omitempty"`
}

// Frame is one call on a stack.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Address  uint64 `json:"address"`
	// Library is the shared library that holds the code, if gdb names one.
	Library string `json:"library,omitempty"`
	// Own is whether the code is the program's, or that of one of the user's own libraries.
	Own bool `json:"own,omitempty"`
}

// Stack is part of a thread's frames, the innermost first.
type Stack struct {
	Thread int     `json:"thread"`
	Frames []Frame `json:"frames"`
	// More is whether there are further frames outside these.
	More bool `json:"more,omitempty"`
	// Warning, in the first of a process's Stacks, says what they lack.
	Warning string `json:"warning,omitempty"`
	// Variables, in the first of StacksWithVariables, are those of the frame of VariablesOf.
	Variables   []Variable `json:"variables,omitempty"`
	VariablesOf string     `json:"variablesOf,omitempty"`
}

// Stop describes a process that has stopped, with all its threads.
type Stop struct {
	Reason  Reason   `json:"reason"`
	Thread  int      `json:"thread"`
	Threads []Thread `json:"threads"`
	// Hit holds the ids of the breakpoints that caused it.
	Hit []int `json:"hit,omitempty"`
	// Cause is a crash's signal, such as SIGSEGV, or the short name of its exception. Text explains the stop.
	Cause string `json:"cause,omitempty"`
	Text  string `json:"text,omitempty"`
	// Frame is the index of the user's frame in which a crash has happened. GoesOn is whether the program may survive it.
	Frame  int  `json:"frame,omitempty"`
	GoesOn bool `json:"goesOn,omitempty"`
	// Top is the start of Thread's stack, unless that would need further symbols to be loaded.
	Top *Stack `json:"top,omitempty"`
}

// Exit is how a process ended: by Signal, which is its number, or else with Code.
type Exit struct {
	Code   int `json:"code"`
	Signal int `json:"signal,omitempty"`
}

// Event is something that has happened. One field is set.
type Event struct {
	// Started is the pid of a process that Run has made.
	Started int   `json:"started,omitempty"`
	Stopped *Stop `json:"stopped,omitempty"`
	// Running is for a process that goes on because of a console command, and not of Resume.
	Running bool    `json:"running,omitempty"`
	Placed  *Placed `json:"placed,omitempty"`
	// Output is a line of a breakpoint's Log, or a warning of gdb's that the user should see.
	Output string `json:"output,omitempty"`
	Exited *Exit  `json:"exited,omitempty"`
	// AwaitsInput is a relay's news of a process that has begun to wait for typed input.
	AwaitsInput bool `json:"awaitsInput,omitempty"`
}

// Place is a frame of a thread. A Thread of 0 is the one that stopped last.
type Place struct {
	Thread int `json:"thread,omitempty"`
	Frame  int `json:"frame,omitempty"`
}

// Scope is a set of a frame's variables.
type Scope string

// The scopes. Locals has the arguments too, and Globals those of the frame's source file, or Fortran's modules.
const (
	Locals    Scope = "locals"
	Globals   Scope = "globals"
	Registers Scope = "registers"
)

// Container is something that holds variables: the Variable with this Handle, or else a Scope of a Place.
type Container struct {
	Place
	Scope  Scope `json:"scope,omitempty"`
	Handle int   `json:"handle,omitempty"`
}

// Variable is a value, as the language of its frame writes it.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Type  string `json:"type,omitempty"`
	// Argument is set for one of Locals that is an argument.
	Argument bool `json:"argument,omitempty"`
	// Expression gives the same value in the same frame, if there is one that does.
	Expression string `json:"expression,omitempty"`
	// Handle is set if it has parts, and holds until the process goes on. Indexed is the
	// number of those that are elements, which can be had a page at a time.
	Handle  int `json:"handle,omitempty"`
	Indexed int `json:"indexed,omitempty"`
	// Address is that of its parts, or of what it points to, if the request's Format asks for it.
	Address uint64 `json:"address,omitempty"`
}

// Instruction is one line of a disassembly.
type Instruction struct {
	Address uint64 `json:"address"`
	Bytes   string `json:"bytes,omitempty"`
	// Text is empty for memory that cannot be read.
	Text   string `json:"text,omitempty"`
	Symbol string `json:"symbol,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
}
