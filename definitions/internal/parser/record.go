package parser

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions/internal/template"
)

// states are the values of a record's state: those of jobs, then queues, then nodes.
var states = []string{
	"queued", "held", "running", "suspended", "completed", "failed", "cancelled", "unknown",
	"open", "closed", "stopped",
	"idle", "mixed", "busy", "offline", "down",
}

// Record is what a parser read about one job, queue, node or process. What the
// output did not say is left out.
type Record struct {
	NativeID    string   `json:"nativeId,omitempty"`
	ArrayID     string   `json:"arrayId,omitempty" jsonschema:"For a task, the nativeId of its array."`
	Task        string   `json:"task,omitempty" jsonschema:"For a task, its index; or a range of them."`
	Tag         string   `json:"tag,omitempty" jsonschema:"Any text that holds the name of the job's folder."`
	Foreign     bool     `json:"foreign,omitempty" jsonschema:"The job lacks the tag that every job of the submit command has."`
	Stamp       string   `json:"stamp,omitempty" jsonschema:"Text that stays the same all through a job's life, and tells it from others of its id."`
	Submitted   *int     `json:"submitted,omitempty" jsonschema:"When the job was submitted, in seconds since 1970."`
	SubmitTime  string   `json:"submitTime,omitempty" jsonschema:"When the job was submitted, only for showing: seconds since 1970, or a date in UTC. By default it is submitted."`
	StartTime   string   `json:"startTime,omitempty" jsonschema:"Likewise when it started, or is expected to if it is queued."`
	Requeued    bool     `json:"requeued,omitempty" jsonschema:"The job has been requeued, which may have renewed submitted."`
	Alias       string   `json:"alias,omitempty" jsonschema:"Another id by which commands reach it."`
	Cluster     string   `json:"cluster,omitempty" jsonschema:"From submit and locate: the cluster that took the job, if commands must name it."`
	Name        string   `json:"name,omitempty"`
	User        string   `json:"user,omitempty"`
	Queue       string   `json:"queue,omitempty"`
	NativeState string   `json:"nativeState,omitempty"`
	State       string   `json:"state,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	ExitCode    *int     `json:"exitCode,omitempty"`
	ExitCodes   string   `json:"exitCodes,omitempty" jsonschema:"From requeueCodes: numbers and ranges, such as 1-9,18."`
	Signal      string   `json:"signal,omitempty"`
	Nodes       []string `json:"nodes,omitempty"`
	Stdout      string   `json:"stdout,omitempty" jsonschema:"The file that a job's output is in while it runs, for adopted jobs."`
	Stderr      string   `json:"stderr,omitempty"`
	Cores       *int     `json:"cores,omitempty"`
	CoresUsed   *int     `json:"coresUsed,omitempty"`
	GPUs        *int     `json:"gpus,omitempty"`
	GPUsUsed    *int     `json:"gpusUsed,omitempty"`
	MemoryUsed  *int64   `json:"memoryUsed,omitempty" jsonschema:"The bytes of a node that are given to jobs."`
	MemoryFree  *int64   `json:"memoryFree,omitempty" jsonschema:"The bytes that a node measures as free."`
	Load        *float64 `json:"load,omitempty" jsonschema:"A node's load average."`
	Jobs        []string `json:"jobs,omitempty"`
	Queues      []string `json:"queues,omitempty"`
	Default     bool     `json:"default,omitempty"`
	Running     *int     `json:"running,omitempty"`
	Queued      *int     `json:"queued,omitempty"`
	MaxWalltime *int     `json:"maxWalltime,omitempty" jsonschema:"In seconds."`
	Elapsed     float64  `json:"elapsed,omitempty" jsonschema:"From usage: the seconds for which a job ran."`
	Walltime    float64  `json:"walltime,omitempty" jsonschema:"A job's limit, in seconds."`
	CPUTime     float64  `json:"cpuTime,omitempty" jsonschema:"From usage: the seconds of all its processes."`
	Memory      int64    `json:"memory,omitempty" jsonschema:"A node's bytes; or from usage, those that a job asked for in all."`
	PeakMemory  int64    `json:"peakMemory,omitempty" jsonschema:"From usage: in bytes."`
	PeakOf      string   `json:"peakOf,omitempty" jsonschema:"From usage: what peakMemory covers, which is process, task, node or job."`
	Rank        *int     `json:"rank,omitempty"`
	Size        *int     `json:"size,omitempty" jsonschema:"The number of ranks that a process's launcher has started."`
	Host        string   `json:"host,omitempty"`
	PID         *int     `json:"pid,omitempty"`
	Started     string   `json:"started,omitempty" jsonschema:"A process's start time, as in field 22 of /proc/PID/stat."`
	Program     string   `json:"program,omitempty" jsonschema:"The name of a process's file."`
	Run         string   `json:"run,omitempty" jsonschema:"What all ranks of one run of a launcher have in common."`
	Outside     bool     `json:"outside,omitempty" jsonschema:"The process is the job's only if another of its run is."`
	Value       string   `json:"value,omitempty" jsonschema:"From site and jobDetails: the value of what name names."`
	Features    []string `json:"features,omitempty" jsonschema:"Those of a tool's variant."`

	Shares map[string]int `json:"shares,omitempty" jsonschema:"A job's cores on each node, or a node's for each job."`
}

func newRecord(raw template.Data) Record {
	// Copies let go of the rest of the output, which may be hundreds of megabytes.
	word := func(key string) string { return strings.Clone(text(raw[key])) }
	number := func(key string) *int {
		if raw[key] == nil {
			return nil
		}
		if parsed, ok := template.Number(raw[key]); ok {
			return new(int(parsed))
		}
		return nil
	}
	measure := func(key string) *float64 {
		if raw[key] == nil {
			return nil
		}
		parsed, err := strconv.ParseFloat(strings.TrimSpace(text(raw[key])), 64)
		if err != nil || math.IsNaN(parsed) || parsed < 0 || parsed > 1<<62 {
			return nil
		}
		return &parsed
	}
	bytes := func(key string) *int64 {
		if measured := measure(key); measured != nil {
			return new(int64(*measured))
		}
		return nil
	}
	// A scheduler prints 0 for what it has not measured, so here 0 is as good as unset.
	amount := func(key string) float64 {
		if measured := measure(key); measured != nil {
			return *measured
		}
		return 0
	}
	return Record{
		NativeID:    word("nativeId"),
		ArrayID:     word("arrayId"),
		Task:        word("task"),
		Tag:         word("tag"),
		Foreign:     word("foreign") == "true",
		Stamp:       word("stamp"),
		Submitted:   number("submitted"),
		SubmitTime:  word("submitTime"),
		StartTime:   word("startTime"),
		Requeued:    word("requeued") == "true",
		Alias:       word("alias"),
		Cluster:     word("cluster"),
		ExitCodes:   word("exitCodes"),
		Name:        word("name"),
		User:        word("user"),
		Queue:       word("queue"),
		NativeState: word("nativeState"),
		State:       word("state"),
		Reason:      word("reason"),
		ExitCode:    number("exitCode"),
		Signal:      signalName(word("signal")),
		Nodes:       distinct(raw["nodes"]),
		Stdout:      word("stdout"),
		Stderr:      word("stderr"),
		Cores:       number("cores"),
		CoresUsed:   number("coresUsed"),
		GPUs:        number("gpus"),
		GPUsUsed:    number("gpusUsed"),
		MemoryUsed:  bytes("memoryUsed"),
		MemoryFree:  bytes("memoryFree"),
		Load:        measure("load"),
		Shares:      coresByName(raw["shares"]),
		Jobs:        distinct(raw["jobs"]),
		Queues:      distinct(raw["queues"]),
		Default:     word("default") == "true",
		Running:     number("running"),
		Queued:      number("queued"),
		MaxWalltime: number("maxWalltime"),
		Elapsed:     amount("elapsed"),
		Walltime:    amount("walltime"),
		CPUTime:     amount("cpuTime"),
		Memory:      int64(amount("memory")),
		PeakMemory:  int64(amount("peakMemory")),
		PeakOf:      word("peakOf"),
		Rank:        number("rank"),
		Host:        word("host"),
		PID:         number("pid"),
		Program:     word("program"),
		Run:         word("run"),
		Outside:     word("outside") == "true",
		Size:        number("size"),
		Started:     word("started"),
		Value:       word("value"),
		Features:    distinct(raw["features"]),
	}
}

func text(value any) string {
	switch typed := value.(type) {
	case nil:
		return ""
	case string:
		return typed
	case []any:
		return strings.Join(distinct(typed), " ")
	}
	return fmt.Sprint(value)
}

func distinct(value any) []string {
	var items []string
	seen := map[string]bool{}
	for _, item := range template.List(value) {
		if word := text(item); !seen[word] {
			seen[word] = true
			items = append(items, strings.Clone(word))
		}
	}
	return items
}

// linuxSignals names signals by number. Schedulers report numbers, and clusters run Linux.
var linuxSignals = strings.Fields(`0 HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM
	STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS`)

// SignalName returns the usual name of a signal given as "sigterm", "TERM" or
// "15", or "" if there is no such signal.
func SignalName(written string) string {
	name := strings.TrimPrefix(strings.ToUpper(written), "SIG")
	if number, ok := template.Number(name); ok && number > 0 && number < int64(len(linuxSignals)) {
		return linuxSignals[number]
	}
	if slices.Index(linuxSignals, name) > 0 {
		return name
	}
	return ""
}

// SignalNumber returns the number of a signal by its usual name, or 0.
func SignalNumber(name string) int { return max(slices.Index(linuxSignals, name), 0) }

func signalName(written string) string {
	if written == "" || written == "0" {
		return ""
	}
	if name := SignalName(written); name != "" {
		return name
	}
	return written
}
