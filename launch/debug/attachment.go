package debug

import (
	"cmp"
	"maps"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/rankset"
)

// Attachment names something to debug that exists already: a job, a process or a core file.
type Attachment struct {
	Job   string      `json:"job,omitempty"`
	Task  *int        `json:"task,omitempty"`
	Ranks rankset.Set `json:"ranks,omitempty"`

	Manager string `json:"manager,omitempty"`
	Program string `json:"program,omitempty"`
	PID     int    `json:"pid,omitempty"`
	Core    string `json:"core,omitempty"`

	// These are as in a launch, and for a job take the place of its own.
	Cwd       string            `json:"cwd,omitempty"`
	Setup     document.Lines    `json:"setup,omitempty"`
	Modules   []string          `json:"modules,omitempty"`
	SourceMap map[string]string `json:"sourceMap,omitempty"`
	Debug     map[string]any    `json:"debug,omitempty"`
	Directory string            `json:"directory,omitempty"`
}

// Check returns what is wrong with the attachment.
func (a *Attachment) Check() error {
	var problems fault.Problems
	switch {
	case !description.ExactlyOne(a.Job != "", a.PID != 0, a.Core != ""):
		problems.Add("job", "is required, or else pid or core, but only one of them")
	case a.PID < 0:
		problems.Add("pid", "must be above 0")
	case a.Core != "" && a.Program == "":
		problems.Add("program", "is required with core")
	case a.Job == "" && a.Ranks != nil:
		problems.Add("ranks", "goes only with job")
	}
	asLaunch := description.Description{Program: "-", Cwd: a.Cwd, Setup: a.Setup, Modules: a.Modules}
	return append(problems, asLaunch.Check()...).Err()
}

// Over returns a job's launch as the attachment changes it. origin is where the attachment's local paths start.
func (a *Attachment) Over(d description.Description, origin string) *description.Description {
	d.Cwd = cmp.Or(a.Cwd, d.Cwd)
	d.Setup = cmp.Or(a.Setup, d.Setup)
	if a.Modules != nil {
		d.Modules = a.Modules
	}
	d.Profile = nil

	settings := d.Debug
	if a.Debug != nil {
		settings = a.Debug
	}
	d.Debug = map[string]any{}
	for key, value := range settings {
		if !strings.EqualFold(key, "mode") {
			d.Debug[key] = value
		}
	}

	sourceMap := map[string]string{}
	maps.Copy(sourceMap, d.SourceMap)
	for from, to := range a.SourceMap {
		sourceMap[from] = sourcemap.LocalPath(origin, to)
	}
	d.SourceMap = sourceMap
	return &d
}
