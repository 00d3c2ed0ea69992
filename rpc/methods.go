package rpc

import (
	"reflect"
	"sync"

	"slipway/definitions"
	"slipway/resourcemgr"
)

// protocol changes only if a client written for an earlier version would break.
const protocol = 1

// The notifications that the service sends.
const (
	jobChanged     = "job/changed"
	jobForgotten   = "job/forgotten"
	jobOutputted   = "job/outputted"
	managerChanged = "manager/changed"
	managerUpdated = "manager/updated"
)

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
		handle("initialize", "Optional. Names the service, says whether the client can prompt, and starts watching the jobs that are live.", initialize).inOrder(),
		handle("shutdown", "Cancels the pending requests, answers them, and exits. Jobs go on.", handledByTransport),
		handle("rpc.discover", "The OpenRPC document of this protocol.", discover),

		handle("definition/list", "The definitions: the user's, the site's and the built-in ones.", listDefinitions),
		handle("definition/describe", "A definition as it is after extends, with the forms to draw a dialog from.", describeDefinition),
		handle("definition/choices", "The values that a manager's host offers for a definition's settings.", definitionChoices),
		handle("definition/validate", "The mistakes in a definition, each with its key and line.", validateDefinition),
		handle("definition/parse", "What a definition reads from the output of one of its commands. Output that means failure is an error.", parseOutput),
		handle("definition/schema", "The JSON Schema of definition files, for TOML editors.", definitionSchema),

		handle("host/list", "The aliases in the SSH configuration. Runs nothing.", listHosts),

		handle("manager/add", "Stores a manager, which starts on first use. Adding the same again is no error.", addManager).inOrder(),
		handle("manager/list", "The managers.", listManagers),
		handle("manager/remove", "Deletes a manager that has no live jobs. Its finished jobs stay.", removeManager).inOrder(),
		handle("manager/start", "Starts a manager, and makes sure that its scheduler answers.", startManager).inOrder(),
		handle("manager/stop", "Stops watching a manager's jobs, and logs out. They go on, and are stale until it is used again.", stopManager).inOrder(),
		handle("manager/queues", "The queues of a manager's system.", managerQueues),
		handle("manager/nodes", "Its nodes.", managerNodes),
		handle("manager/jobs", "The live jobs of all its users.", managerJobs),
		handle("manager/watch", "All three, and then manager/updated with what changes.", watchManager).inOrder(),
		handle("manager/unwatch", "Ends manager/watch.", unwatchManager).inOrder(),
		handle("manager/check", "Runs tiny real jobs, and reports each capability as working or not, with the cause.", checkManager),

		handle("job/preview", "The script and the command that a launch would be submitted with. Runs nothing.", previewJob),
		handle("job/submit", "Submits a launch, and replies once the scheduler has the job, or it is final.", submitJob).inOrder(),
		handle("job/run", "Submits a launch, waits for its end, and returns the last 64 KiB of each output.", runJob).inOrder(),
		handle("job/get", "A job, with its launch.", getJob),
		handle("job/list", "The jobs, newest first.", listJobs),
		handle("job/tasks", "The tasks of an array.", listTasks),
		handle("job/wait", "The job once it is final, or at or past a state, or as it is at the time-out.", waitForJob),
		handle("job/output", "A page of a job's output, and with follow then job/outputted.", jobOutput).inOrder(),
		handle("job/follow", "Sends all of a job's output as job/outputted, the build's first and an array's task after task, and then replies with the job as it has ended.", followJob),
		handle("job/unfollow", "Ends what job/output follows.", unfollowJob).inOrder(),
		handle("job/cancel", "Ends a job. One that resists may still be running in the reply.", cancelJob).inOrder(),
		handle("job/hold", "Keeps a queued job from starting.", control(definitions.Hold)).inOrder(),
		handle("job/release", "Lets a held job start.", control(definitions.Release)).inOrder(),
		handle("job/suspend", "Pauses a running job.", control(definitions.Suspend)).inOrder(),
		handle("job/resume", "Lets a suspended job go on.", control(definitions.Resume)).inOrder(),
		handle("job/signal", "Sends a signal to a running job.", signalJob).inOrder(),
		handle("job/input", "Types on an interactive job's terminal once the job runs, or resizes it.", typeInput).inOrder(),
		handle("job/forget", "Deletes a final job's record and folder.", forgetJob).inOrder(),
		handle("job/prune", "Forgets the jobs that ended long ago, and deletes what no job needs from the managers' directories.", pruneJobs),
		handle("job/fetch", "Copies files from a job's host to this machine.", fetchFiles),
		handle("job/adopt", "Tracks a job that was submitted elsewhere.", adoptJob),
		handle("job/processes", "The host and pid of each rank of a running job.", jobProcesses),

		handle("launch/list", "A project's saved launches. Runs nothing.", listLaunches),
		handle("launch/save", "Saves a launch in a project's slipway.toml, and keeps the rest of the file.", saveLaunch).inOrder(),
		handle("launch/tools", "The scheduler and the launcher whose attributes a launch may set, for drawing its form. It may be incomplete.", launchTools),
		handle("launch/import", "A batch script as a launch, with no directive lost.", importLaunch),
		handle("launch/resolve", "The commands that build and run a launch, for a client that runs them itself.", resolveLaunch),

		handle("profile/report", "Where the time went in a job that has ended, or in a folder of profiles.", reportProfile),
		handle("profile/compare", "What got faster or slower between two runs.", compareProfiles),
		handle("profile/export", "Writes a run as a page, for pprof, or as a folder for ParaProf.", exportProfile),

		handle("debug/open", "Where this process serves the Debug Adapter Protocol, on the connections that it has open.", openDebug),
		handle("debug/configurations", "For a job in the mode server: how an editor's own gdb reaches each rank, for as long as this process lives.", debugConfigurations),
		handle("debug/stacks", "Where a running job's ranks are, with equal stacks merged; or what a job in the mode unattended has recorded.", debugStacks),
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
	{managerChanged, "A manager's state has changed.", reflect.TypeFor[resourcemgr.Manager]()},
	{managerUpdated, "What has changed in a system that is watched.", reflect.TypeFor[resourcemgr.Update]()},
}

type nothing struct{}

func handledByTransport(*request, *nothing) (*nothing, error) { return nil, nil }
