package definitions

import (
	"cmp"
	"strconv"

	"slipway/definitions/document"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Variables is what templates can read, besides .attributes and .values. A zero
// field is unset. docs/definitions.md describes each.
type Variables struct {
	Name, Launcher              string
	Program, Cwd, Hostfile      shell.Word
	Hold, Interactive, IsScript bool
	Resources                   Resources
	Array                       *Array
	// WholeArray is the one that Array is a part of, if its tasks run again without the others.
	WholeArray             *Array
	AfterSuccess, AfterAny []Reference
	// ScriptOptions is the Text of each option in the user's own script.
	ScriptOptions []string
	// KeptOptions is the same for the script as the submit command gets it.
	KeptOptions []string
	// ScriptPath is that script's file on the host, and ScriptText what it holds.
	ScriptPath, ScriptText string
	// AsScript is whether the scheduler gets that script by batchScript.submit. The other three then say whether the job
	// itself redirects a stream, or changes the environment.
	AsScript, RedirectsStdout, RedirectsStderr, SetsEnvironment bool

	// Directory is the job's folder on the host, which is Folder within Root, and
	// JobScript is the script in it.
	Root, Directory, JobScript, Files shell.Word
	Folder, User                      string
	// Sh is the POSIX shell that passes on all of the host's environment; /bin/sh by default.
	Sh      string
	Options []shell.Word

	// Variant is the installed build of a tool, Data the folder for what it measures, and Rank the process's own.
	Variant    string
	Data, Rank shell.Word
	// Mode is a debug launch's.
	Mode    string
	Subject Subject

	NativeID, Task, Signal, Node string
	Jobs                         []Reference
	// Owners is the users to whom the Jobs belong. It is empty if a job may be anybody's.
	Owners []string
	// Cluster is the one that submit named for the job or the Jobs; in a submission, for those that it waits for.
	Cluster string

	// Allocation is whether the job is an allocation, and Within is set if it runs in one.
	Allocation bool
	Within     Within
}

func (v Variables) sh() string { return cmp.Or(v.Sh, "/bin/sh") }

// Subject is what a debugger's processes are to look at, and the way there.
type Subject struct {
	// Target is program, job, pid or core.
	Target, Core string
	PID          int
	// Debugged is whether the rank is among those that were chosen.
	Debugged bool
	// Env holds NAME=value, and SourceMap pairs of folders in double quotes.
	Args, Env, SourceMap []string
	// SSH is the command that logs in to the manager's host.
	SSH []string
}

// Reference names another job.
type Reference struct {
	NativeID, Folder string
}

func column(jobs []Reference, pick func(Reference) string) []any {
	var items []any
	for _, job := range jobs {
		if item := pick(job); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func nativeIDs(jobs []Reference) []any {
	return column(jobs, func(r Reference) string { return r.NativeID })
}

func folders(jobs []Reference) []any {
	return column(jobs, func(r Reference) string { return r.Folder })
}

// data spells the variables for templates. Unset ones are present as zero
// values, so the same tree is the list of names that a template may use.
func (v Variables) data() template.Data {
	ranks, nodes, perNode := v.Resources.Layout()
	if v.IsScript && v.Resources.Ranks == nil && v.Resources.RanksPerNode == nil {
		// A script places itself, and a default of one rank would contradict it.
		ranks, perNode = 0, 0
	}
	var pid string
	if v.Subject.PID != 0 {
		pid = strconv.Itoa(v.Subject.PID)
	}
	return template.Data{
		"name":            v.Name,
		"launcher":        v.Launcher,
		"program":         v.Program,
		"cwd":             v.Cwd,
		"hostfile":        v.Hostfile,
		"hold":            v.Hold,
		"interactive":     v.Interactive,
		"isScript":        v.IsScript,
		"scriptOptions":   document.Anys(v.ScriptOptions),
		"keptOptions":     document.Anys(v.KeptOptions),
		"scriptPath":      v.ScriptPath,
		"scriptText":      v.ScriptText,
		"asScript":        v.AsScript,
		"setsEnvironment": v.SetsEnvironment,
		"redirected":      template.Data{"stdout": v.RedirectsStdout, "stderr": v.RedirectsStderr},
		"resources":       v.Resources.Given(),
		"layout": withoutUnset(template.Data{
			"ranks":        int64(ranks),
			"nodes":        int64(nodes),
			"ranksPerNode": int64(perNode),
		}),
		"allocation": v.Allocation,
		"within": template.Data{
			"folder": v.Within.Folder,
			"whole":  v.Within.Whole,
			"ended":  document.Anys(v.Within.Ended),
		},
		"array":      v.Array.data(),
		"wholeArray": v.WholeArray.data(),
		"after": template.Data{
			"success":        nativeIDs(v.AfterSuccess),
			"any":            nativeIDs(v.AfterAny),
			"successFolders": folders(v.AfterSuccess),
			"anyFolders":     folders(v.AfterAny),
		},
		"root":      v.Root,
		"user":      v.User,
		"directory": v.Directory,
		"folder":    v.Folder,
		"jobScript": v.JobScript,
		"files":     v.Files,
		"sh":        v.sh(),
		"options":   document.Anys(v.Options),
		"variant":   v.Variant,
		"data":      v.Data,
		"rank":      v.Rank,
		"item":      "",
		"mode":      v.Mode,
		"target":    v.Subject.Target,
		"core":      v.Subject.Core,
		"pid":       pid,
		"debugged":  v.Subject.Debugged,
		"ssh":       document.Anys(v.Subject.SSH),
		"args":      document.Anys(v.Subject.Args),
		"env":       document.Anys(v.Subject.Env),
		"sourceMap": document.Anys(v.Subject.SourceMap),
		"nativeId":  v.NativeID,
		"task":      v.Task,
		"signal":    v.Signal,
		"node":      v.Node,
		"cluster":   v.Cluster,
		"nativeIds": nativeIDs(v.Jobs),
		"folders":   folders(v.Jobs),
		"owners":    document.Anys(v.Owners),
	}
}
