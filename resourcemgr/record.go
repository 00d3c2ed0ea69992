package resourcemgr

import (
	"encoding/json"
	"errors"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// format is the version of the records that this program writes.
const format = 1

// NoTask stands for a job as a whole.
const NoTask = jobscript.NoTask

// record is a job as it is stored. One that has been shared is never changed.
type record struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Revision counts the changes that clients can see, and Serial counts all.
	Revision  int       `json:"revision"`
	Serial    int       `json:"serial"`
	Manager   string    `json:"manager"`
	Submitted time.Time `json:"submitted"`
	traits
	lifecycle.Unit
	Tasks []lifecycle.Task `json:"tasks,omitempty"`
	After []Dependency     `json:"after,omitempty"`

	// Folder is the last element of Directory. An adopted job has neither.
	Folder    string `json:"folder,omitempty"`
	Directory string `json:"directory,omitempty"`
	// Host is the manager's when the job was submitted.
	Host string `json:"host,omitempty"`
	// Machine is where the job runs, if only that machine can see it.
	Machine string `json:"machine,omitempty"`
	// Cluster is the one that took the job, if the scheduler's commands must name it.
	Cluster string `json:"cluster,omitempty"`
	// Accepted, Marks and Superseded tell the job from others of its native id, as identity.Job describes.
	Accepted   time.Time      `json:"accepted,omitzero"`
	Marks      identity.Marks `json:"marks,omitzero"`
	Superseded bool           `json:"superseded,omitempty"`
	// RequeuesItself is whether its script may put it back in the queue, and then exit before the scheduler signals it.
	RequeuesItself bool `json:"requeuesItself,omitempty"`
	// Owner is the process that is sending the job, or that holds its terminal.
	Owner string `json:"owner,omitempty"`
	// Unsent is whether every sender has given up before it reached the host.
	Unsent bool `json:"unsent,omitempty"`
	// Prepared is whether its sync and build are over. Notices are their warnings, and Messages the compiler's.
	Prepared bool      `json:"prepared,omitempty"`
	Notices  []string  `json:"notices,omitempty"`
	Messages []Message `json:"messages,omitempty"`
	// Findings is what the launch learnt of the host meanwhile.
	Findings json.RawMessage `json:"findings,omitempty"`
	// Origin is the folder in which the launch was first submitted.
	Origin string          `json:"origin,omitempty"`
	Launch json.RawMessage `json:"launch,omitempty"`
}

// traits is what rendering a launch tells about its job.
type traits struct {
	Name        string            `json:"name,omitempty"`
	Warnings    []string          `json:"warnings,omitempty"`
	Walltime    document.Duration `json:"walltime,omitempty"`
	Interactive bool              `json:"interactive,omitempty"`
	// Cwd is the folder that it runs in, with ${NAME} for variables.
	Cwd string `json:"cwd,omitempty"`
	// Redirects is whether the output goes elsewhere than the job's folder.
	Redirects bool `json:"redirects,omitempty"`
	// Ranks is how many a launcher starts. Opaque is whether the job may start its own.
	Ranks  int  `json:"ranks,omitempty"`
	Opaque bool `json:"opaque,omitempty"`
	// Launcher names the definition that starts those ranks.
	Launcher string `json:"launcher,omitempty"`
	// Profiler is the tool that measures it.
	Profiler string `json:"profiler,omitempty"`
	// Debug is the mode in which it is debugged.
	Debug string `json:"debug,omitempty"`
}

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

const nameRule = "must be up to 100 letters, digits, dots, hyphens and underscores, and start with a letter or digit"

// root is the folder above the job's, which stays there if its manager's file is edited. It may be unknown.
func (r *record) root() shell.Word {
	return shell.Word(strings.TrimSuffix(r.Directory, "/"+r.Folder))
}

// is reports whether two records are of one job. The id of one that was forgotten may be another's by now.
func (r *record) is(other *record) bool {
	return r.ID == other.ID && r.Submitted.Equal(other.Submitted)
}

func (r *record) entry() store.Entry {
	return store.Entry{ID: r.ID, Submitted: r.Submitted, Live: !r.State.Final()}
}

func (r *record) clone() *record {
	copied := *r
	copied.Tasks = slices.Clone(r.Tasks)
	return &copied
}

// light returns the record without its launch, which may be large.
func (r *record) light() *record {
	copied := *r
	copied.Launch = nil
	return &copied
}

// units iterates over an array's tasks, or else over the job alone.
func (r *record) units() iter.Seq2[int, *lifecycle.Unit] {
	return func(yield func(int, *lifecycle.Unit) bool) {
		if len(r.Tasks) == 0 {
			yield(NoTask, &r.Unit)
		}
		for i := range r.Tasks {
			if !yield(r.Tasks[i].Index, &r.Tasks[i].Unit) {
				return
			}
		}
	}
}

// each calls visit for one task, or for all units.
func (r *record) each(task int, visit func(*lifecycle.Unit)) {
	for index, unit := range r.units() {
		if task == NoTask || task == index {
			visit(unit)
		}
	}
}

func (r *record) some(holds func(*lifecycle.Unit) bool) bool {
	for _, unit := range r.units() {
		if holds(unit) {
			return true
		}
	}
	return false
}

// unit returns one task, or the job as a whole.
func (r *record) unit(task int) (*lifecycle.Unit, error) {
	i, found := slices.BinarySearchFunc(r.Tasks, task, func(t lifecycle.Task, index int) int { return t.Index - index })
	switch {
	case task == NoTask:
		return &r.Unit, nil
	case len(r.Tasks) == 0:
		return nil, fault.At("task", "job %s is not an array", r.ID)
	case !found:
		return nil, fault.New(fault.NotFound, "job %s has no task %d", r.ID, task).
			Advise(fault.ListTasks, "job/tasks lists its tasks")
	}
	return &r.Tasks[i].Unit, nil
}

func (r *record) setTasks(indices []int) {
	r.Tasks = nil
	for _, index := range indices {
		r.Tasks = append(r.Tasks, lifecycle.Task{Index: index, Unit: lifecycle.Unit{Status: lifecycle.Status{NativeID: r.NativeID, State: r.State}}})
	}
}

// outputPath returns the file of a stream, or "" while that is not known. A file
// that the user named may hold an earlier job's output until this one starts.
func (r *record) outputPath(task int, unit *lifecycle.Unit, stream Stream) string {
	named, isNameable := map[Stream]string{Stdout: unit.Stdout, Stderr: unit.Stderr}[stream]
	switch {
	case isNameable && unit.Redirected:
		return named
	case r.Directory == "" || (isNameable && r.Redirects && !unit.State.Final()):
		return ""
	}
	return jobscript.Path(r.Directory, string(stream), task)
}

// refuseNewer fails for a record in a later format, of which nothing else can be assumed.
func refuseNewer(id string, data []byte) error {
	var header struct{ Format int }
	if json.Unmarshal(data, &header) == nil && header.Format > format {
		return fault.New(fault.Unsupported, "job %s was recorded in format %d by a newer Slipway, and this one reads up to %d; upgrade to open it", id, header.Format, format)
	}
	return nil
}

// tokenOf returns the random end of the name of a job's folder.
func tokenOf(folder string) string { return folder[strings.LastIndex(folder, ".")+1:] }

// folderToken matches the random end of a job folder's name.
var folderToken = identity.FolderToken

func (r *record) check(id string) error {
	if r.Format != format || r.ID != id || r.some(func(u *lifecycle.Unit) bool { return !slices.Contains(u.State.Choices(), string(u.State)) }) {
		return errors.New("it is not a job record")
	}
	return nil
}

func (r *record) hasFolder() bool { return r.Folder != "" && path.Base(r.Directory) == r.Folder }
