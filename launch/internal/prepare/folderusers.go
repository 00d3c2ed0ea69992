package prepare

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// folderUser is a job that still needs a folder as it is: its program has yet to start,
// or its profiler is going to read the program's names when it ends.
type folderUser struct {
	id                string
	waiting, profiled bool
	// uses holds the files and folders that the job may read, by their paths below the folder.
	uses []string
	// program is the path of the job's program below the folder, or empty.
	program string
	// toolFolder is the tool's build, directly in that folder, from which its program comes.
	toolFolder string
}

// reads reports whether a change to a file would reach the job.
func (u *folderUser) reads(file string) bool {
	if !u.waiting {
		return file == u.program
	}
	// A job has its launch with it.
	if file == description.ProjectFile {
		return false
	}
	return slices.ContainsFunc(u.uses, func(used string) bool {
		return used == "." || file == used || strings.HasPrefix(file, used+"/")
	})
}

// otherJob is a live job with its paths on the host.
type otherJob struct {
	resourcemgr.LiveJob
	launch description.Description
	found  findings.Findings
	cwd    string
	getenv func(string) string
	// script is the job's copy of its launch's script file.
	script string
}

// readOtherJob decodes a live job. It reports false for a job that needs no folder, or whose folder is unknown.
func readOtherJob(live resourcemgr.LiveJob, site *resourcemgr.Site) (job otherJob, ok bool) {
	job.LiveJob = live
	if len(document.DecodeJSON(live.Launch, &job.launch)) > 0 {
		return job, false
	}
	// Such a job is going to run what it finds after its own turn in the folder.
	if live.Unprepared && job.launch.Prepares() {
		return job, false
	}
	job.found, _ = findings.Read(live.Findings)
	job.launch = *job.found.Isolated.Apply(&job.launch)
	job.getenv = job.launch.Getenv(site)
	cwd, err := live.Cwd.Expand(job.getenv)
	job.cwd = path.Clean(cwd)
	return job, err == nil && cwd != ""
}

// locate returns the absolute form of a path that the job names, as seen from cwd.
func (j *otherJob) locate(cwd, written string) string {
	name := os.Expand(shell.Path(written).Text(), j.getenv)
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(cwd, name)
}

func (j *otherJob) program() string {
	return cmp.Or(j.found.Program, j.launch.Program, j.launch.Script, ".")
}

// shellWord matches what may be a path in an argument or in shell code.
var shellWord = regexp.MustCompile("[^\\s\"'`;&|<>()=:,]+")

// use says what the job needs of a folder. resolved has the real
// paths of that folder, of the job's cwd and of its program's folder.
func (j *otherJob) use(folder string, resolved map[string]string) (user folderUser, uses bool) {
	user = folderUser{id: j.ID, waiting: j.Waiting, profiled: j.Profiled}
	inFolder := func(name string) (string, bool) { return sourcemap.Below(name, resolved[folder], folder) }
	cwd := resolved[j.cwd]
	if cwd == resolved[folder] && j.found.Program != "" {
		user.toolFolder = j.found.Folder
	}
	// Jobs in copies of their own are what isolation promises to leave out of this.
	if j.found.Isolated != nil && cwd != resolved[folder] {
		return user, false
	}
	program := j.locate(j.cwd, j.program())
	if name, ok := inFolder(path.Join(resolved[path.Dir(program)], path.Base(program))); ok {
		user.program = name
		// A program that is run from elsewhere has its libraries and modules somewhere in its project.
		_, inCwd := sourcemap.Below(program, j.cwd)
		if !inCwd || !strings.HasPrefix(cwd+"/", resolved[folder]+"/") {
			user.uses = append(user.uses, ".")
		}
	}
	d := &j.launch
	texts := slices.Concat(d.Args, slices.Collect(maps.Values(d.Env)), []string{d.ScriptText, j.script, string(d.Setup)})
	named := slices.Concat([]string{".", d.Stdin}, d.Args, shellWord.FindAllString(strings.Join(texts, "\n"), -1))
	for _, written := range named {
		if name, ok := inFolder(j.locate(cwd, written)); ok {
			user.uses = append(user.uses, name)
		}
	}
	return user, len(user.uses) > 0
}

// folderUsers returns the other jobs on record that need a folder on the host.
// If there is no live job, it does not contact the host.
func folderUsers(ctx context.Context, host *resourcemgr.JobHost, folder string) ([]folderUser, error) {
	live, err := host.OtherJobs()
	if err != nil {
		return nil, err
	}
	folder = path.Clean(folder)
	var jobs []otherJob
	var scripted []resourcemgr.LiveJob
	folders := map[string]bool{folder: true}
	for _, each := range live {
		if job, ok := readOtherJob(each, &host.Site); ok {
			jobs = append(jobs, job)
			if job.launch.Script != "" {
				scripted = append(scripted, each)
			}
			folders[job.cwd] = true
			folders[path.Dir(job.locate(job.cwd, job.program()))] = true
		}
	}
	if len(jobs) == 0 {
		return nil, nil
	}
	resolved, err := transfer.Resolve(ctx, runner.Shell(host), slices.Collect(maps.Keys(folders)))
	if err != nil {
		return nil, err
	}
	scripts, err := host.ReadOfEach(ctx, jobscript.UserScriptName, scripted)
	if err != nil {
		return nil, err
	}
	var users []folderUser
	var started []resourcemgr.LiveJob
	for _, job := range jobs {
		job.script = scripts[job.ID]
		user, uses := job.use(folder, resolved)
		if !uses {
			continue
		}
		users = append(users, user)
		if !job.Waiting {
			started = append(started, job.LiveJob)
		}
	}
	inSetup, err := host.InSetup(ctx, started...)
	if err != nil {
		return nil, err
	}
	for i := range users {
		users[i].waiting = users[i].waiting || inSetup[users[i].id]
	}
	return slices.DeleteFunc(users, func(user folderUser) bool { return !user.waiting && !user.profiled }), nil
}

// confirmUsers drops jobs whose records are out of date, until it comes to one that does still need the folder.
func confirmUsers(ctx context.Context, host *resourcemgr.JobHost, users []folderUser) ([]folderUser, error) {
	for i, user := range users {
		now, err := host.Recheck(ctx, user.id)
		if fault.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		inSetup, err := host.InSetup(ctx, now)
		if err != nil {
			return nil, err
		}
		if now.Waiting || inSetup[now.ID] || (now.Profiled && !user.waiting) {
			return users[i:], nil
		}
	}
	return nil, nil
}
