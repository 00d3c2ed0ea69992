package description

import (
	"cmp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Build is what to run on the host before the job is submitted.
type Build struct {
	Command document.Lines `json:"command,omitempty" jsonschema:"Shell lines to run in cwd, after setup and modules; make by default. The first that fails ends the build."`
	Flags   Flags          `json:"flags,omitempty" jsonschema:"Compiler options, which are added to CFLAGS, CXXFLAGS, FFLAGS and FCFLAGS."`
	Only    bool           `json:"only,omitempty" jsonschema:"End with the build, and queue nothing."`
}

// FlagVariables returns the names of the variables to which a build's Flags are added.
func FlagVariables() []string { return []string{"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS"} }

// Code returns the shell code that the build runs.
func (b *Build) Code() string { return cmp.Or(strings.TrimSpace(string(b.Command)), "make") }

func (b *Build) check() (problems fault.Problems) {
	for _, flag := range b.Flags {
		// make expands these before any quotes count.
		if strings.ContainsAny(flag, "$\n\x00") {
			problems.Add("flags", "%.60q cannot be passed through make as it is; put it in command", flag)
		}
	}
	return problems
}

// OnlyBuilds reports whether the launch ends with its build.
func (d *Description) OnlyBuilds() bool { return d.Build != nil && d.Build.Only }

// Flags is compiler options, written as a list or with spaces between them.
type Flags []string

// Decode reads either form.
func (f *Flags) Decode(value any) error {
	if text, ok := value.(string); ok {
		*f = strings.Fields(text)
		return nil
	}
	if len(document.Decode(value, (*[]string)(f))) > 0 {
		return document.Mismatch("text, or a list of texts", value)
	}
	return nil
}

// Schema describes the written form.
func (*Flags) Schema() *jsonschema.Schema { return (*document.Lines)(nil).Schema() }
