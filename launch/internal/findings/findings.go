// Package findings is what the preparation of a launch has settled on the host. It is stored
// with the job, so its JSON keys must stay.
package findings

import (
	"cmp"
	"encoding/json"
	"maps"

	"slipway/definitions"
	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
)

// Findings is what was settled for a launch's tool and folder.
type Findings struct {
	// Profile takes the place of the launch's own, if that names no tool.
	Profile map[string]any `json:"profile,omitempty"`
	Variant string         `json:"variant,omitempty"`
	// Program is the one that was built for the tool, within cwd.
	Program string `json:"program,omitempty"`
	// Folder holds that build, as Digest describes it. Libraries are the paths of its shared ones.
	Folder    string   `json:"folder,omitempty"`
	Digest    string   `json:"digest,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	// Caveats are the warnings about the build that every report repeats.
	Caveats []string      `json:"caveats,omitempty"`
	Paths   sourcemap.Map `json:"paths,omitempty"`
	// Missing and Viewer are the tool's advice for data that is absent, and for data that Slipway cannot read.
	Missing string `json:"missing,omitempty"`
	Viewer  string `json:"viewer,omitempty"`
	// Checker says how a checker's reports are read, and Cwd is where their relative paths may start.
	Checker definitions.Checker `json:"checker,omitzero"`
	Cwd     string              `json:"cwd,omitempty"`
	// Relays are those of a debugged job, and Protocol is what they speak.
	Relays   Relays `json:"relays,omitzero"`
	Protocol string `json:"protocol,omitempty"`
	// Isolated is set if the job has a folder of its own.
	Isolated *Isolation `json:"isolated,omitempty"`
}

// Relays holds the paths, on the host, of the relay for the login node and of that for compute nodes.
type Relays struct {
	Hub   string `json:"hub"`
	Ranks string `json:"ranks"`
}

// UnknownVariant stands in for a tool's variant until the host has been asked.
const UnknownVariant = "VARIANT"

// Read decodes stored findings. They are empty for a job that has not been prepared.
func Read(stored json.RawMessage) (Findings, error) {
	if len(stored) == 0 {
		return Findings{Variant: UnknownVariant}, nil
	}
	var found Findings
	err := json.Unmarshal(stored, &found)
	return found, err
}

// WithProfiler returns a launch with the profiler that was chosen for it, if one was.
func (f *Findings) WithProfiler(d *description.Description) *description.Description {
	if f.Profile == nil {
		return d
	}
	named := *d
	named.Profile = f.Profile
	return &named
}

// Isolation is the folder of a job's own that sync.isolate has made, and how that changes the job's launch.
type Isolation struct {
	// Cwd was made as a copy of Seed.
	Cwd  string `json:"cwd"`
	Seed string `json:"seed"`
	// These are set where the launch's own are absolute paths into the folder that was copied.
	Program string `json:"program,omitempty"`
	Script  string `json:"script,omitempty"`
	Stdin   string `json:"stdin,omitempty"`
	// SourceMap leads to the sources that the user edits. Objects that were copied still name the first folder.
	SourceMap map[string]string `json:"sourceMap,omitempty"`
}

// Apply returns a launch as it runs in its own folder. If i is nil, that is the launch as it is.
func (i *Isolation) Apply(d *description.Description) *description.Description {
	if i == nil {
		return d
	}
	moved := *d
	moved.Cwd = i.Cwd
	moved.Program = cmp.Or(i.Program, d.Program)
	moved.Script = cmp.Or(i.Script, d.Script)
	moved.Stdin = cmp.Or(i.Stdin, d.Stdin)
	moved.SourceMap = map[string]string{}
	maps.Copy(moved.SourceMap, i.SourceMap)
	maps.Copy(moved.SourceMap, d.SourceMap)
	return &moved
}
