package protocol

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestManagers(t *testing.T) {
	c := st.Serve(t)
	require.Equal(t, []st.Manager{{Name: "local", Definition: "local", State: "stopped"}}, st.Managers(c))
	add := M{
		"name":         "Box",
		"definition":   "LOCAL",
		"directory":    "${ROOM}/slipway",
		"setup":        "export ROOM=" + c.Dir,
		"pollInterval": "1s",
		"attributes":   M{"killWait": 1},
	}
	c.Do("manager/add", add)
	c.Do("manager/add", add)
	c.Fail("conflict", "manager/add", M{"name": "box", "definition": "local"})
	c.Fail("conflict", "manager/remove", M{"name": "local"})
	c.Fail("notFound", "manager/start", M{"name": "bx"})
	c.Fail("invalid", "manager/add", M{"name": "far", "definition": "local", "host": "-oProxyCommand=true"})
	c.Fail("invalid", "manager/add", M{"name": "far", "definition": "local", "sshConfig": "config"})
	wrong := M{"name": "../x", "definition": "local", "launcher": "local", "directory": "here", "attributes": M{"x": 1}}
	require.Len(t, c.Fail("invalid", "manager/add", wrong).Data.Problems, 4)

	c = c.Serve()
	require.Equal(t, st.Manager{Name: "Box", Definition: "local", State: "stopped", PollInterval: "1s"}, st.Managers(c)[1])
	job := c.Submit(st.Shell("echo ready; sleep 600", M{"manager": "box"}))
	require.Equal(t, c.Path("slipway/jobs"), filepath.Dir(job.Directory))
	c.Sees(job.ID, "ready")
	require.Equal(t, "running", st.Managers(c)[1].State)
	c.Fail("conflict", "manager/remove", M{"name": "Box"})
	c.Fail("conflict", "manager/add", M{"name": "Box", "definition": "local", "replace": true})

	require.Equal(t, "stopped", st.Call[st.Manager](c, "manager/stop", M{"name": "Box"}).State)
	require.True(t, c.Do("job/get", M{"id": job.ID}).Stale)
	stale := c.Changed(job.ID, func(job st.Job) bool { return job.Stale })
	require.Equal(t, "running", st.Call[st.Manager](c, "manager/start", M{"name": "Box"}).State)
	c.Changed(job.ID, func(job st.Job) bool { return job.Revision > stale.Revision && !job.Stale })
	var states []string
	for _, changed := range st.Notifications[st.Manager](c, "manager/changed") {
		states = append(states, changed.State)
	}
	require.Equal(t, []string{"starting", "running", "stopped", "starting", "running"}, states)

	c.Do("job/cancel", M{"id": job.ID})
	c.Wait(job.ID)
	c.Do("manager/remove", M{"name": "Box"})
	require.Len(t, st.Managers(c), 1)
	require.Equal(t, "ready\n", c.Sees(job.ID, ""))
}

func TestAForcedRemovalForgetsOnlyLiveJobsAndKeepsTheirFolders(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "Box", "definition": "local"})
	ended := c.Wait(c.Submit(st.Shell("true", M{"manager": "Box"})).ID)
	live := c.Submit(st.Shell("ps -o pgid= -p $$ >group; echo ready; sleep 600", M{"manager": "Box"}))
	here := c.Submit(st.Shell("sleep 600"))
	c.Sees(live.ID, "ready")

	c.Fail("conflict", "manager/remove", M{"name": "local", "force": true})
	require.Contains(t, c.Fail("conflict", "manager/remove", M{"name": "box"}).Message, "give force")
	c.Do("manager/remove", M{"name": "box", "force": true})
	c.Fail("notFound", "job/get", M{"id": live.ID})
	require.FileExists(t, filepath.Join(live.Directory, "stdout"))
	require.Equal(t, "completed", c.Do("job/get", M{"id": ended.ID}).State)
	c.Do("job/cancel", M{"id": here.ID})

	kill := c.Submit(st.Shell(`read group <group; kill -s KILL -- "-$group"`))
	require.Equal(t, "completed", c.Wait(kill.ID).State, "the forgotten job has gone on")
}

func TestManagerFilesAsPeopleWriteThem(t *testing.T) {
	c := st.Serve(t)
	path := c.Write(filepath.Join(c.Config, "managers/win.TOML"),
		"\ufeff# mine\r\n\r\nDefinition = \"Local\"\r\nSetup = \"\"\"\r\nexport A=1\r\nexport B=2\r\n\"\"\"\r\n")
	broken := c.Write(filepath.Join(c.Config, "managers/broken.toml"), "definition = \"local\"\npollInterval = 30\n")
	c.Write(filepath.Join(c.Config, "managers/failing.toml"), "definition = \"local\"\nsetup = \"source /no/such/file\"\n")
	require.Equal(t, "1 2\n", c.RunJob(st.Shell("echo $A $B", M{"manager": "win"})).Stdout)
	require.Contains(t, st.Managers(c)[1].Error, broken+":2: pollInterval")
	require.Contains(t, c.Fail("invalid", "manager/start", M{"name": "failing"}).Message, "/no/such/file")
	c.Do("manager/add", M{"name": "win", "definition": "local", "pollInterval": "3s", "replace": true})
	text, _ := os.ReadFile(path)
	require.Contains(t, string(text), "# mine\r\n")
	require.Equal(t, "\n", c.RunJob(st.Shell("echo $A $B", M{"manager": "win"})).Stdout)
}

func TestListingJobs(t *testing.T) {
	c := st.Serve(t)
	for n := range 5 {
		c.Do("job/run", M{
			"id":     fmt.Sprint("j", n),
			"launch": st.Shell(fmt.Sprint("exit ", n%2), M{"name": fmt.Sprint("name", n)}),
		})
	}
	c.Do("job/submit", M{"id": "j5", "launch": st.Shell("true", M{"hold": true})})
	list := func(filter M) (ids string) {
		for filter["limit"] = 2; ; {
			page := st.Call[struct {
				Jobs []st.Job
				Next string
			}](c, "job/list", filter)
			for _, job := range page.Jobs {
				ids += job.ID
			}
			if page.Next == "" {
				return ids
			}
			filter["cursor"] = page.Next
		}
	}
	require.Equal(t, "j5j4j3j2j1j0", list(M{"manager": "local"}))
	require.Equal(t, "j4j2j0", list(M{"state": "completed"}))
	require.Equal(t, "j5", list(M{"live": true}))
	require.Equal(t, "j3", list(M{"name": "name3"}))
	require.Equal(t, "name1", c.Do("job/get", M{"id": "j1"}).Launch["name"])
}

func TestSavedLaunches(t *testing.T) {
	c := st.Serve(t)
	type saved struct{ Launches map[string]M }
	require.Empty(t, st.Call[saved](c, "launch/list", M{"directory": c.Dir}).Launches)
	const original = "\ufeff# Our runs.\r\n[launch.first] # quick\r\nProgram = \"./a\"\r\nsetup = \"touch ran\"\r\n"
	path := c.Write("project/slipway.toml", original)
	second := M{
		"program":   "pwd",
		"cwd":       "..",
		"env":       M{"A": "é\n\"'"},
		"resources": M{"walltime": "90m"},
		"profile":   M{"tool": "tau"},
	}
	c.Do("launch/save", M{"directory": "project", "name": "the second", "launch": second})
	c.Fail("invalid", "launch/save", M{"directory": "project", "name": "bad", "launch": M{"args": []string{}}})
	text, _ := os.ReadFile(path)
	require.True(t, strings.HasPrefix(string(text), original), string(text))
	want := map[string]M{"first": {"program": "./a", "setup": "touch ran"}, "the second": second}
	require.Equal(t, want, st.Call[saved](c, "launch/list", M{"directory": "project"}).Launches)
	require.NoFileExists(t, c.Path("project/ran"))

	delete(second, "profile")
	require.Equal(t, c.Dir+"\n", st.Call[st.Ran](c, "job/run", M{"launch": second, "directory": "project"}).Stdout)

	c.Write("project/slipway.toml", "[launch.a]\nprogram = 'true'\n[launch.b]\nprogram = 'x'\nresources.wallclock = '1h'\n")
	refusal := c.Fail("invalid", "launch/list", M{"directory": "project"}).Message
	require.Contains(t, refusal, path+":5: launch.b.resources.wallclock")
	require.Len(t, st.Call[saved](c, "launch/list", M{"directory": "project", "name": "a"}).Launches, 1)
	c.Write("project/slipway.toml", "[launch.a\n")
	c.Fail("invalid", "launch/save", M{"directory": "project", "name": "c", "launch": second})
	require.Equal(t, "[launch.a\n", c.Read("project/slipway.toml"))
}

func TestUsersDefinitions(t *testing.T) {
	c := st.Serve(t)
	broken := c.Define("broken", "extends = 'local'\n\n[attributes.size]\ntype = 'integr'\n")
	c.Define("loop", "extends = 'pool'")
	c.Define("pool", "extends = 'loop'")
	c.Define("huge", strings.Repeat("#", 1<<20+1))
	c.Define("site", `
extends = "local"
remove = ["commands.suspend"]
[attributes.level]
type = "integer"
default = 2
max = 3
[env]
LEVEL = "{{.attributes.level}}"
`)
	entries := map[string]string{}
	for _, entry := range st.Call[struct {
		Definitions []struct{ Name, Kind, Source, Error string }
	}](c, "definition/list", nil).Definitions {
		entries[entry.Name] = entry.Kind + entry.Error
		require.True(t, entry.Source != "built-in" || entry.Error == "", entry.Error)
	}
	require.Subset(t, entries, map[string]string{
		"site":     "scheduler",
		"local":    "scheduler",
		"mpich":    "launcher",
		"openmpi":  "launcher",
		"mvapich":  "launcher",
		"mvapich2": "launcher",
		"srun":     "launcher",
	})
	require.Contains(t, entries["broken"], broken+":4: attributes.size.type")
	require.Contains(t, c.Fail("invalid", "definition/describe", M{"name": "loop"}).Message, "circular")
	c.Fail("limit", "definition/describe", M{"name": "huge"})
	problems := st.Call[struct{ Problems []M }](c, "definition/validate", M{"path": broken}).Problems
	require.Subset(t, problems[0], M{"file": broken, "line": 4.0, "key": "attributes.size.type"})

	form := st.Call[struct {
		Form struct{ Properties map[string]M }
	}](c, "definition/describe", M{"name": "site"}).Form
	require.Subset(t, form.Properties["level"], M{"type": "integer", "default": 2.0, "maximum": 3.0})
	c.Do("manager/add", M{"name": "m", "definition": "site"})
	require.Equal(t, "3\n", c.RunJob(st.Shell("echo $LEVEL", M{"manager": "m", "attributes": M{"level": 3}})).Stdout)
	c.Fail("invalid", "job/run", M{"launch": st.Shell("true", M{"manager": "m", "attributes": M{"level": 4}})})
	c.Fail("unsupported", "job/suspend", M{"id": c.Submit(st.Shell("sleep 600", M{"manager": "m"})).ID})
}

func TestAClientHearsOfManagersThatOthersChange(t *testing.T) {
	c := st.Serve(t)
	other := c.Serve()
	c.Do("initialize", nil)
	hears := func(want st.Manager) {
		st.Notified(c, "manager/changed", func(m st.Manager) bool { return m == want })
	}
	other.Do("manager/add", M{"name": "box", "definition": "local"})
	hears(st.Manager{Name: "box", Definition: "local", State: "stopped"})
	c.Do("manager/start", M{"name": "box"})

	file := filepath.Join(c.Config, "managers/box.toml")
	c.Write(file, "definition = \n")
	st.Notified(c, "manager/changed", func(m st.Manager) bool { return m.Name == "box" && m.State == "error" })
	c.Write(file, "definition = \"local\"\r\npollInterval = \"7s\"\r\n")
	hears(st.Manager{Name: "box", Definition: "local", State: "running", PollInterval: "7s"})

	other.Do("manager/remove", M{"name": "box"})
	st.Notified(c, "manager/removed", func(m st.Manager) bool { return m.Name == "box" })
	c.Do("manager/add", M{"name": "box", "definition": "local", "pollInterval": "9s"})
	st.Notified(c, "manager/changed", func(m st.Manager) bool { return m.PollInterval == "9s" })
	for _, changed := range st.Notifications[st.Manager](c, "manager/changed") {
		require.Equal(t, "box", changed.Name)
	}
}
