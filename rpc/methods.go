package rpc

import (
	"reflect"
	"sync"

	"slipway/definitions"
	"slipway/launch/forward"
	"slipway/resourcemgr"
	"slipway/rpc/internal/wire"
)

// protocol changes only if a client written for an earlier version would break.
const protocol = 1

// The notifications that the service sends.
const (
	forwardChanged = "forward/changed"
	jobChanged     = "job/changed"
	jobForgotten   = "job/forgotten"
	jobOutputted   = "job/outputted"
	managerChanged = "manager/changed"
	managerRemoved = "manager/removed"
	managerUpdated = "manager/updated"

	allocationExpiring = "allocation/expiring"
)

// The table is built on first use, since the handler of rpc.discover refers to it.
var (
	table     []method
	tableOnce sync.Once
)

func methods() []method {
	tableOnce.Do(func() { table = methodTable() })
	return table
}

// Methods returns the names of the methods.
func Methods() []string {
	var names []string
	for _, m := range methods() {
		names = append(names, m.name)
	}
	return names
}

func methodTable() []method {
	return []method{
		handle("initialize", initialize, ordered,
			"Optional. Names the service, says whether the client can prompt, and starts watching the jobs that are "+
				"live."),
		handle("shutdown", handledByTransport, concurrent,
			"Cancels the pending requests, answers them, and exits. Jobs go on."),
		handle("rpc.discover", discover, concurrent,
			"The OpenRPC document of this protocol."),

		handle("definition/list", listDefinitions, concurrent,
			"The definitions: the user's, the site's and the built-in ones."),
		handle("definition/describe", describeDefinition, concurrent,
			"A definition as it is after extends, with the forms to draw a dialog from."),
		handle("definition/choices", definitionChoices, concurrent,
			"The values that a manager's host offers for a definition's settings."),
		handle("definition/validate", validateDefinition, concurrent,
			"The mistakes in a definition, each with its key and line."),
		handle("definition/parse", parseOutput, concurrent,
			"What a definition reads from the output of one of its commands. Output that means failure is an error."),
		handle("definition/schema", definitionSchema, concurrent,
			"The JSON Schema of definition files, for TOML editors."),

		handle("host/list", listHosts, concurrent,
			"The aliases in the SSH configuration. Runs nothing."),
		handle("host/files", listFiles, concurrent,
			"A page of the entries of a folder on a manager's host, or on a job's."),
		handle("host/modules", listModules, concurrent,
			"The modules that Lmod or Environment Modules can load on a manager's host."),

		handle("manager/add", addManager, ordered|outlivesClient,
			"Stores a manager, which starts on first use. Adding the same again is no error."),
		handle("manager/list", listManagers, concurrent,
			"The managers."),
		handle("manager/remove", removeManager, ordered,
			"Deletes a manager that has no live jobs. Its finished jobs stay."),
		handle("manager/start", startManager, ordered,
			"Starts a manager, and makes sure that its scheduler answers."),
		handle("manager/stop", stopManager, ordered,
			"Stops watching a manager's jobs, and lets go of its login. They go on, and are stale until it is used again."),
		handle("manager/logout", logOutManager, ordered|outlivesClient,
			"Stops a manager, and ends the login to its host for every process. None logs in again unasked."),
		handle("manager/queues", managerQueues, concurrent,
			"The queues of a manager's system."),
		handle("manager/nodes", managerNodes, concurrent,
			"Its nodes, by name."),
		handle("manager/jobs", managerJobs, concurrent,
			"The live jobs of all its users, with this user's first."),
		handle("manager/jobDetails", managerJobDetails, concurrent,
			"All that the scheduler says of one of those jobs, in its own words."),
		handle("manager/watch", watchManager, ordered,
			"The queues, nodes and jobs, and then manager/updated with what changes."),
		handle("manager/unwatch", unwatchManager, ordered,
			"Ends manager/watch."),
		handle("manager/check", checkManager, concurrent,
			"Runs tiny real jobs, and reports each capability as working or not, with the cause."),

		handle("job/preview", previewJob, concurrent,
			"The script and the command that a launch would be submitted with. Runs nothing."),
		handle("job/submit", submitJob, ordered|outlivesShutdown,
			"Submits a launch, and replies once the scheduler has the job, or it is final."),
		handle("job/run", runJob, ordered|outlivesShutdown,
			"Submits a launch, waits for its end, and returns the last 64 KiB of each output."),
		handle("job/rerun", rerunJob, ordered|outlivesShutdown,
			"Submits a job's launch again, or some tasks of its array, and replies as job/submit does."),
		handle("job/get", getJob, concurrent,
			"A job, with its launch."),
		handle("job/list", listJobs, concurrent,
			"The jobs, newest first."),
		handle("job/tasks", listTasks, concurrent,
			"The tasks of an array."),
		handle("job/wait", waitForJob, concurrent,
			"The job once it is final, or at or past a state, or as it is at the time-out."),
		handle("job/output", jobOutput, ordered,
			"A page of a job's output, and with follow then job/outputted."),
		handle("job/follow", followJob, ordered,
			"Sends all of a job's output as job/outputted, the build's first and an array's task after task, and "+
				"then replies with the job as it has ended."),
		handle("job/unfollow", unfollowJob, ordered,
			"Ends a follow. A job/follow then replies with the job as it is, and a job/run goes on without its output."),
		handle("job/cancel", cancelJob, ordered|outlivesClient,
			"Ends a job. One that resists may still be running in the reply."),
		handle("job/hold", control(definitions.Hold), ordered|outlivesClient,
			"Keeps a queued job from starting."),
		handle("job/release", control(definitions.Release), ordered|outlivesClient,
			"Lets a held job start."),
		handle("job/suspend", control(definitions.Suspend), ordered|outlivesClient,
			"Pauses a running job."),
		handle("job/resume", control(definitions.Resume), ordered|outlivesClient,
			"Lets a suspended job go on."),
		handle("job/signal", signalJob, ordered|outlivesClient,
			"Sends a signal to a running job."),
		handle("job/input", typeInput, ordered,
			"Types on an interactive job's terminal once the job runs, or resizes it."),
		handle("job/forget", forgetJob, ordered|outlivesClient,
			"Deletes a final job's record and folder."),
		handle("job/prune", pruneJobs, concurrent,
			"Forgets the jobs that ended long ago, and deletes what no job needs from the managers' directories."),
		handle("job/fetch", fetchFiles, concurrent,
			"Copies files from a job's host to this machine."),
		handle("job/adopt", adoptJob, concurrent,
			"Tracks a job that was submitted elsewhere."),
		handle("job/processes", jobProcesses, concurrent,
			"The host and pid of each rank of a running job."),
		handle("job/forward", forwardPort, ordered,
			"Leads a loopback port here to one on a job's node, until the job or this process ends. It waits for "+
				"the job to run. Asking for the same again gives the same address."),
		handle("job/unforward", unforwardPort, ordered,
			"Ends the forwards that have what is given, and their connections. It is no error if there is none."),

		handle("allocation/find", findAllocation, concurrent,
			"A running allocation that a launch fits, and the launch as it would run there. Runs nothing."),

		handle("launch/list", listLaunches, concurrent,
			"A project's saved launches. Runs nothing."),
		handle("launch/save", saveLaunch, ordered,
			"Saves a launch in a project's slipway.toml, and keeps the rest of the file."),
		handle("launch/rename", renameLaunch, ordered,
			"Gives a saved launch a name that no other has."),
		handle("launch/remove", removeLaunch, ordered,
			"Deletes a saved launch, and keeps the rest of the file."),
		handle("launch/get", getLaunch, concurrent,
			"The launch that job/submit would make of a saved one, its changes and a mode. It may be incomplete."),
		handle("launch/form", launchForm, concurrent,
			"The fields that an editor draws for a launch, with the user's edits, the mistakes and the preview. "+
				"Runs nothing."),
		handle("launch/tools", launchTools, concurrent,
			"The scheduler and the launcher whose attributes a launch may set. It may be incomplete."),
		handle("launch/import", importLaunch, concurrent,
			"A batch script as a launch, with no directive lost."),
		handle("launch/resolve", resolveLaunch, concurrent,
			"The commands that build and run a launch, for a client that runs them itself."),
		handle("launch/scale", planStudy, concurrent,
			"The jobs that run a launch at several sizes from one build, for profile/scaling. Runs nothing."),

		handle("profile/report", reportProfile, concurrent,
			"Where the time went in a job that has ended, or in a folder of profiles."),
		handle("profile/lines", reportLines, concurrent,
			"The time of each line of a source file, and the hottest lines of the run."),
		handle("profile/compare", compareProfiles, concurrent,
			"What got faster or slower between two runs."),
		handle("profile/scaling", reportScaling, concurrent,
			"Time, speed-up and efficiency of runs at several sizes, in all and by region."),
		handle("profile/export", exportProfile, concurrent,
			"Writes a run as a page, for pprof, or as a folder for ParaProf."),

		handle("debug/open", openDebug, concurrent,
			"Where this process serves the Debug Adapter Protocol, on the connections that it has open."),
		handle("debug/configurations", debugConfigurations, concurrent,
			"For a job in the mode server: how an editor's own gdb reaches each rank, for as long as this process "+
				"lives."),
		handle("debug/stacks", debugStacks, concurrent,
			"Where a running job's ranks are, with equal stacks merged; or what a job in the mode unattended has "+
				"recorded."),
	}
}

type notification struct {
	name, summary string
	params        reflect.Type
}

var notifications = []notification{
	{jobChanged, "A job has changed, in this process or in another.", reflect.TypeFor[resourcemgr.Job]()},
	{jobForgotten, "A job has been forgotten, in this process or in another.", reflect.TypeFor[jobParams]()},
	{jobOutputted, "The next page of an output that is followed.", reflect.TypeFor[Outputted]()},
	{allocationExpiring, "Sent once, when an allocation has ten minutes left.", reflect.TypeFor[resourcemgr.Job]()},
	{forwardChanged, "A forwarded port's state has changed.", reflect.TypeFor[forward.Forward]()},
	{managerChanged, "A manager's state has changed. After initialize it also tells, within a second, of a manager " +
		"that is new or has new settings, whichever process or editor has written its file.",
		reflect.TypeFor[resourcemgr.Manager]()},
	{managerRemoved, "After initialize: a manager has been removed, in this process or in another, or its file has.",
		reflect.TypeFor[nameParams]()},
	{managerUpdated, "What has changed in a system that is watched.", reflect.TypeFor[resourcemgr.Update]()},
	{wire.ProgressMethod, "What a request that has taken over 250 ms is doing.", reflect.TypeFor[wire.Progress]()},
}

// nothing is the params, or the result, of a method that has none.
type nothing struct{}

func handledByTransport(*request, *nothing) (*nothing, error) { return nil, nil }
