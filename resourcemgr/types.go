package resourcemgr

import (
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/cluster"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/output"
	"slipway/resourcemgr/internal/prune"
	"slipway/resourcemgr/internal/query"
	"slipway/resourcemgr/internal/ranks"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/internal/submit"
	"slipway/resourcemgr/internal/terminal"
)

// The types of the parts that callers name. Each is documented where it is declared.
//
//nolint:revive // As above.
type (
	Job        = records.Job
	Message    = records.Message
	Severity   = records.Severity
	Dependency = records.Dependency
	Condition  = records.Condition
	Stream     = records.Stream
	Rerun      = records.Rerun

	Check   = records.Check
	Checked = records.Checked
	Frame   = records.Frame
	Related = records.Related

	Manager  = managers.Manager
	Config   = managers.Config
	Addition = managers.Addition
	Prompt   = managers.Prompt
	Alias    = sshlink.Alias

	Submission  = submit.Submission
	Rendered    = submit.Rendered
	Preparation = submit.Preparation
	Ticket      = submit.Ticket

	Site      = jobhost.Site
	Placement = jobhost.Placement
	JobHost   = jobhost.JobHost
	LiveJob   = jobhost.LiveJob

	JobDetails  = query.JobDetails
	Run         = query.Run
	Page        = query.Page
	Filter      = query.Filter
	Listing     = query.Listing
	TaskListing = query.TaskListing
	TaskStatus  = query.TaskStatus

	Input  = terminal.Input
	Extent = output.Extent
	Output = output.Output

	Process    = ranks.Process
	Found      = ranks.Found
	Unsearched = ranks.Unsearched
	WayIn      = ranks.WayIn

	Queue     = cluster.Queue
	Node      = cluster.Node
	NodeState = cluster.NodeState
	SystemJob = cluster.SystemJob
	System    = cluster.System
	Update    = cluster.Update

	SchedulerDetail = cluster.SchedulerDetail

	Pruning  = prune.Pruning
	Pruned   = prune.Pruned
	Prunable = prune.Prunable
)

// The constants of the parts that callers name.
const (
	NoTask      = records.NoTask
	Any         = records.Any
	Stdout      = records.Stdout
	Stderr      = records.Stderr
	BuildOutput = records.BuildOutput
	Local       = managers.Local
	NoLauncher  = managers.NoLauncher

	CheckPending    = records.CheckPending
	CheckClean      = records.CheckClean
	CheckErrors     = records.CheckErrors
	CheckIncomplete = records.CheckIncomplete
)

// CheckID reports whether a client may choose id for a job.
func CheckID(id string) fault.Problems { return submit.CheckID(id) }

// Aliases lists the hosts of an SSH configuration, by default the user's own. It runs nothing.
func Aliases(configFile string) ([]Alias, error) { return sshlink.Aliases(configFile) }
