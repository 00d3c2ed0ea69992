// Package usage puts what a job has used beside what it asked for. It is pure.
package usage

import (
	"cmp"
	"math"
)

// Scope says what an amount of memory is for.
type Scope string

// The scopes, from the narrowest. A task is the scheduler's: a process that it has started, with its descendants.
const (
	Process Scope = "process"
	Task    Scope = "task"
	Node    Scope = "node"
	Job     Scope = "job"
)

// Choices lists the scopes.
func (Scope) Choices() []string {
	return []string{string(Process), string(Task), string(Node), string(Job)}
}

// Figures is what one source knows of a job, or of one task of an array. Zero stands for unknown.
type Figures struct {
	Elapsed    float64 `json:"elapsed,omitempty" jsonschema:"The seconds for which it ran; for an array, its longest task."`
	Walltime   float64 `json:"walltime,omitempty" jsonschema:"Its limit, in seconds."`
	CPUTime    float64 `json:"cpuTime,omitempty" jsonschema:"The seconds of user and system time of all its processes."`
	Cores      int     `json:"cores,omitempty" jsonschema:"Those that the scheduler gave it, or else its ranks times their threads."`
	PeakMemory int64   `json:"peakMemory,omitempty" jsonschema:"The most resident memory, in bytes."`
	PeakOf     Scope   `json:"peakOf,omitempty" jsonschema:"What peakMemory covers: the largest process; the largest of the scheduler's tasks, each with its descendants; the fullest node; or the whole job."`
	Memory     int64   `json:"memory,omitempty" jsonschema:"The bytes that it asked for."`
	MemoryOf   Scope   `json:"memoryOf,omitempty" jsonschema:"Whether memory is for each node, or for the whole job."`
}

// With joins two sources, of which other knows better what the job was given. Of two measurements the larger holds,
// since a source can only miss something: a sampler misses a peak, and a parent what it has not started.
func (f Figures) With(other Figures) Figures {
	f.Elapsed, f.CPUTime = max(f.Elapsed, other.Elapsed), max(f.CPUTime, other.CPUTime)
	f.Walltime, f.Cores = cmp.Or(other.Walltime, f.Walltime), cmp.Or(other.Cores, f.Cores)
	if other.PeakMemory > f.PeakMemory {
		f.PeakMemory, f.PeakOf = other.PeakMemory, other.PeakOf
	}
	if other.Memory > 0 {
		f.Memory, f.MemoryOf = other.Memory, other.MemoryOf
	}
	return f
}

// Usage is what clients are told.
type Usage struct {
	Figures
	CPUEfficiency float64 `json:"cpuEfficiency,omitempty" jsonschema:"cpuTime, over cores times elapsed. It is above 1 if the job has used more cores than it asked for."`
	CPUTasks      int     `json:"cpuTasks,omitempty" jsonschema:"For an array, how many of its tasks cpuTime and cpuEfficiency are about."`
	Lines         []Line  `json:"lines" jsonschema:"The same in words."`
}

// Sum gathers the figures of a job, or of an array's tasks.
type Sum struct {
	// Asked is what the launch says of each.
	Asked Figures
	Array bool

	total Figures
	// measured counts those with a CPU time. used and held are the core seconds of those whose efficiency is known.
	measured   int
	used, held float64
}

// Add takes the figures of the job, or of one more task.
func (s *Sum) Add(f Figures) {
	if f.Elapsed == 0 && f.CPUTime == 0 && f.PeakMemory == 0 {
		return
	}
	f = s.Asked.With(f)
	cpuTime := s.total.CPUTime + f.CPUTime
	s.total = s.total.With(f)
	s.total.CPUTime = cpuTime
	if f.CPUTime == 0 {
		return
	}
	s.measured++
	if held := f.Elapsed * float64(f.Cores); held > 0 {
		s.used, s.held = s.used+f.CPUTime, s.held+held
	}
}

// Usage returns nil if nothing was measured.
func (s *Sum) Usage() *Usage {
	if s.total == (Figures{}) {
		return nil
	}
	u := &Usage{Figures: s.total}
	u.CPUTime = math.Round(u.CPUTime*1000) / 1000
	if s.held > 0 {
		u.CPUEfficiency = s.used / s.held
	}
	if s.Array {
		u.CPUTasks = s.measured
	}
	u.Lines = u.describe(s.Array)
	return u
}
