package fault

import "encoding/json"

// Clash says what stands in the way of a sync, a build or a fetch, so that a client can offer the ways out.
type Clash struct {
	Files    []string `json:"files,omitempty" jsonschema:"The files in question, by their paths below the folder that is copied."`
	Jobs     []string `json:"jobs,omitempty" jsonschema:"The ids of the jobs that still need the folder as it is."`
	Remedies []Remedy `json:"remedies" jsonschema:"The ways to go ahead, the safest first."`
}

// Remedy is one way past a Clash.
type Remedy struct {
	Name string          `json:"name" jsonschema:"isolate or overwrite. For job/fetch, it is the parameter to set."`
	Sync json.RawMessage `json:"sync,omitempty" jsonschema:"For a launch: submit it again under a new id, with this in the place of its sync."`
}

// The names of the remedies.
const (
	Isolate   = "isolate"
	Overwrite = "overwrite"
)

// Clashing formats a Conflict error that carries a Clash.
func Clashing(clash Clash, format string, args ...any) *Error {
	failure := New(Conflict, format, args...)
	failure.Clash = &clash
	return failure
}
