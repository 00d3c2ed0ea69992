package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"syscall"

	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/resourcemgr"
)

// needsPreparing reports whether files may be copied or built before a launch is submitted.
func needsPreparing(described params) bool {
	return described["sync"] != nil || described["build"] != nil || described["profile"] != nil || described["debug"] != nil
}

// preparedCall is a request for a job that may have a sync or a build.
type preparedCall struct {
	method  string
	request any
	// id is the job's, and described its launch.
	id        string
	described params
	// apply changes the request so that it gets past a conflict.
	apply func(*fault.Remedy)
}

// submitPrepared submits a launch that has a sync or a build. If that is a conflict, a user at a terminal may choose
// a way out, and the launch is submitted again.
func (a *app) submitPrepared(ctx context.Context, c *preparedCall) (resourcemgr.Job, error) {
	if err := a.showProgress(); err != nil {
		return resourcemgr.Job{}, err
	}
	job, err := a.awaitPrepared(ctx, c)
	remedy, err := a.chooseRemedy(err)
	if remedy == nil {
		return job, err
	}
	// The job that was refused gives up its id, which the user may have chosen.
	if _, err := call[json.RawMessage](a, "job/forget", params{"id": c.id, "force": true}); err != nil {
		return job, err
	}
	c.apply(remedy)
	return a.awaitPrepared(ctx, c)
}

// awaitPrepared streams the build to standard error until the job has been submitted.
func (a *app) awaitPrepared(ctx context.Context, c *preparedCall) (job resourcemgr.Job, err error) {
	id, described := c.id, c.described
	// stopPreparing decides which signals end the wait.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	// The service registers the job before it looks at later requests.
	reply, err := a.client.conn.DispatchCall(ctx, c.method, c.request)
	if err != nil {
		return job, err
	}
	handled := make(chan struct{})
	disarm := context.AfterFunc(a.ctx, func() {
		defer close(handled)
		a.stopPreparing(id, described["interactive"] == true, stop)
	})
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		if (described["build"] != nil || described["profile"] != nil) && !a.json {
			// What keeps the output from being read also shows in the reply.
			_ = a.copyOutput(ctx, params{"id": id}, []outputTarget{{resourcemgr.BuildOutput, os.Stderr}})
		}
	}()
	if err = asReplyError(reply.Wait(ctx, &job)); err != nil {
		stop()
	}
	<-followed
	if !disarm() {
		<-handled
	}
	return job, err
}

// stopPreparing deals with a signal during a job's sync or build, neither of which outlives this process.
func (a *app) stopPreparing(id string, interactive bool, leave func()) {
	switch {
	case a.interrupted() || interactive:
		// The reply then tells of the job's end.
		if err := a.cancelJob(context.WithoutCancel(a.ctx), id); err != nil {
			leave()
		}
	case a.stoppedBy() == syscall.SIGHUP:
		notice("the terminal has closed; job %s goes on, and this command ends once it is submitted", id)
	default:
		notice("stopped during the sync or build of job %s; "+
			"repeat the command with --id %s, or see slipway cancel %[1]s", id, cmp.Or(a.study, id))
		leave()
	}
}

// isolates reports whether a launch has sync.isolate, be that saved, from a flag or from a remedy.
func isolates(described params) bool {
	var sync description.Sync
	encoded, err := json.Marshal(described["sync"])
	return err == nil && json.Unmarshal(encoded, &sync) == nil && sync.Isolate
}
