package protocol

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// pipe serves a file of requests, and returns the replies by id and the other messages.
func pipe(h *st.Home, input string) (replies map[int]st.Message, others []st.Message) {
	out := h.Pipe(input, "serve")
	require.Equal(h.T, st.Outcome{Stdout: out.Stdout}, out)
	replies = map[int]st.Message{}
	for text := range strings.Lines(out.Stdout) {
		var message st.Message
		require.NoError(h.T, json.Unmarshal([]byte(text), &message), text)
		if message.ID != nil {
			replies[*message.ID] = message
		} else {
			others = append(others, message)
		}
	}
	return replies, others
}

func TestHelloRunsANewJobEachTime(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	hello, err := os.ReadFile(st.Repository("testdata/requests/hello.jsonl"))
	require.NoError(t, err)
	ids := map[string]bool{}
	for _, input := range []string{
		string(hello),
		"\ufeff\r\n" + strings.ReplaceAll(string(hello), "\n", "\r\n\r\n"),
		strings.TrimSpace(string(hello)),
	} {
		replies, others := pipe(h, input)
		ran := st.Decode[st.Ran](t, replies[1].Result)
		require.Equal(t, "completed 0", ran.Job.End())
		require.Equal(t, "hello from Slipway\n", ran.Stdout)
		var states []string
		for i, message := range others {
			if message.Method == "job/changed" {
				job := st.Decode[st.Job](t, others[i].Params)
				states = append(states, job.State)
				require.Equal(t, len(states), job.Revision)
			}
		}
		require.Regexp(t, "^submitting (queued )?(running )+completed$", strings.Join(states, " "))
		ids[ran.Job.ID] = true
	}
	require.Len(t, ids, 3)
}

func TestPipedRequestsWorkAsWritten(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	replies, _ := pipe(h, st.RequestLine(1, "manager/add", M{"name": "mine", "definition": "local"})+
		st.RequestLine(2, "job/run", M{
			"id":     "first",
			"launch": st.Shell("echo 1 >>order", M{"manager": "mine", "hold": true}),
		})+
		st.RequestLine(3, "job/submit", M{
			"id":     "second",
			"launch": st.Shell("echo 2 >>order", M{"manager": "mine", "after": []M{{"id": "first"}}}),
		})+
		st.RequestLine(4, "job/wait", M{"id": "second"})+
		st.RequestLine(5, "job/release", M{"id": "first"})+
		st.RequestLine(6, "job/submit", M{"id": "third", "launch": st.Shell("sleep 600")})+
		st.RequestLine(7, "job/cancel", M{"id": "third"})+
		st.RequestLine(8, "job/wait", M{"id": "third"}))
	require.Len(t, replies, 8)
	require.Equal(t, "completed", st.Decode[st.Job](t, replies[4].Result).State)
	require.Equal(t, "cancelled", st.Decode[st.Job](t, replies[8].Result).State)
	require.Equal(t, "1\n2\n", h.Read("order"))
}

func TestRubbishGetsAnErrorAndTheServiceGoesOn(t *testing.T) {
	t.Parallel()
	huge := st.RequestLine(9, "job/preview", M{"launch": M{"program": strings.Repeat("x", 16<<20)}})
	input := "{not json\n\x00\xff\n" + huge +
		st.RequestLine(1, "job/gett", nil) +
		st.RequestLine(2, "job/get", []int{1}) +
		st.RequestLine(3, "initialize", M{"processId": 7})
	replies, others := pipe(st.NewHome(t), input)
	var kinds []string
	for _, message := range others {
		kinds = append(kinds, fmt.Sprint(message.Error.Code, " ", message.Error.Data.Kind))
	}
	require.Equal(t, []string{"-32700 invalid", "-32700 invalid", "-32007 limit"}, kinds)
	require.Equal(t, -32601, replies[1].Error.Code)
	require.Contains(t, replies[1].Error.Message, `"job/get"`)
	require.Equal(t, -32602, replies[2].Error.Code)
	require.Subset(t, st.Decode[M](t, replies[3].Result), M{"name": "slipway", "protocol": 1.0})
}

func TestBatch(t *testing.T) {
	t.Parallel()
	submit := strings.TrimSpace(st.RequestLine(1, "job/submit", M{"id": "a", "launch": st.Shell("exit 3")}))
	wait := strings.TrimSpace(st.RequestLine(2, "job/wait", M{"id": "a"}))
	batch := "[" + submit + "," + wait + ",4]\n"
	lines := strings.Split(strings.TrimSpace(st.NewHome(t).Pipe(batch, "serve").Stdout), "\n")
	replies := st.Decode[[]st.Message](t, []byte(lines[len(lines)-1]))
	require.Len(t, replies, 3)
	require.Equal(t, "failed 3", st.Decode[st.Job](t, replies[1].Result).End())
	require.Equal(t, -32600, replies[2].Error.Code)
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	c := st.Serve(t)
	failure := c.Fail("invalid", "job/submit", M{"launch": M{
		"program": "a\x00", "argz": []string{}, "env": M{"A-B": "1"}, "array": "5-1", "after": []M{{"id": "nobody"}},
		"resources": M{"walltime": "1:30", "memory": 4, "ranks": 0}, "attributes": M{"killWeight": 1},
	}})
	messages := map[string]string{}
	for _, problem := range failure.Data.Problems {
		messages[strings.TrimPrefix(problem.Key, "launch.")] = problem.Message
	}
	for key, words := range map[string]string{
		"program":               "NUL",
		"argz":                  `"args"`,
		"env.A-B":               "letters",
		"array":                 "backwards",
		"after[0].id":           "no job",
		"attributes.killWeight": `"killWait"`,
		"resources.walltime":    "different things",
		"resources.memory":      "add a unit",
		"resources.ranks":       "from 1",
	} {
		require.Contains(t, messages[key], words, key)
	}
	require.Len(t, messages, 9)
	c.Fail("invalid", "job/submit", M{"id": "../up", "launch": st.Shell("true")})
	c.Fail("invalid", "job/submit", M{"launch": st.Shell("true", M{"manager": "nowhere"})})
	c.Fail("invalid", "job/submit", M{"launch": st.Shell("true", M{"debug": M{"tool": "tau"}})})
	c.Fail("notFound", "job/get", M{"id": "../../etc/passwd"})
	require.Empty(t, st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs)
}

func TestCancellingARequestLeavesItsJob(t *testing.T) {
	c := st.Serve(t)
	run := c.Send("job/run", M{"id": "a", "launch": st.Shell("until [ -e go ]; do sleep 0.05; done")})
	type progress struct {
		Token int
		Value struct{ Message string }
	}
	st.Notified(c, "$/progress", func(p progress) bool { return p.Token == run && p.Value.Message == "job a is running" })
	c.Send("$/cancelRequest", M{"id": run})
	failure := c.Reply(run).Error
	require.Equal(t, -32800, failure.Code)
	require.Equal(t, "cancelled", failure.Data.Kind)
	require.Equal(t, "a", failure.Data.Job)
	require.Equal(t, "running", c.Do("job/wait", M{"id": "a", "timeout": "10ms"}).State)
	c.Write("go", "")
	require.Equal(t, "completed 0", c.Wait("a").End())
}

func TestShutdownCancelsWaitsAndCostsNoJob(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	var input string
	for i := range 20 {
		input += st.RequestLine(i, "job/run", M{
			"id":     fmt.Sprint(i),
			"launch": st.Shell("until [ -e go ]; do sleep 0.2; done"),
		})
	}
	replies, _ := pipe(h, input+st.RequestLine(20, "shutdown", nil))
	require.JSONEq(t, "null", string(replies[20].Result))
	h.Write("go", "")
	c := h.Serve()
	for i := range 20 {
		require.Equal(t, "cancelled", replies[i].Error.Data.Kind)
		require.Equal(t, "completed 0", c.Wait(fmt.Sprint(i)).End())
	}
}

func TestAClientThatDoesNotListenCostsNoJob(t *testing.T) {
	t.Parallel()
	for name, closes := range map[string]bool{"stdout is closed": true, "stdout is never read": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := st.NewHome(t)
			cmd := h.Command("serve")
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			if closes {
				require.NoError(t, stdout.Close())
			}
			// The replies to these fill the pipe.
			requests := strings.Repeat(st.RequestLine(1, "rpc.discover", nil), 5) +
				st.RequestLine(2, "job/run", M{"id": "a", "launch": st.Shell("exit 4")})
			_, err = io.WriteString(stdin, requests)
			require.NoError(t, err)
			require.NoError(t, stdin.Close())
			require.NoError(t, cmd.Wait())
			require.Equal(t, "failed 4", h.Serve().Wait("a").End())
		})
	}
}

func TestTermEndsTheServiceButNotItsJobs(t *testing.T) {
	c := st.Serve(t)
	run := c.Send("job/run", M{"id": "a", "launch": st.Shell("echo ready; until [ -e go ]; do sleep 0.05; done")})
	c.Sees("a", "ready")
	require.NoError(t, c.Process.Process.Signal(syscall.SIGTERM))
	require.Equal(t, "cancelled", c.Reply(run).Error.Data.Kind)
	c.Close()
	c.Write("go", "")
	require.Equal(t, "completed 0", c.Serve().Wait("a").End())
}

func TestRepliesFitTheOpenRPCDocument(t *testing.T) {
	c := st.Serve(t)
	document := st.Call[struct {
		OpenRPC string
		Methods []struct {
			Name   string
			Result struct{ Schema json.RawMessage }
		}
		Components struct{ Schemas json.RawMessage }
	}](c, "rpc.discover", nil)
	require.NotEmpty(t, document.OpenRPC)
	calls := map[string]M{
		"initialize":          nil,
		"definition/list":     nil,
		"definition/describe": {"name": "local"},
		"manager/list":        nil,
		"manager/watch":       {"name": "local"},
		"job/preview":         {"launch": st.Shell("true")},
		"job/run":             {"id": "a", "launch": st.Shell("echo hi")},
		"job/get":             {"id": "a"},
		"job/list":            nil,
		"job/output":          {"id": "a", "raw": true},
		"launch/save":         {"name": "x", "launch": st.Shell("true", M{"resources": M{"walltime": "1h"}})},
	}
	for _, method := range document.Methods {
		params, wanted := calls[method.Name]
		if !wanted {
			continue
		}
		text := fmt.Sprintf(`{"allOf": [%s], "$defs": %s}`, method.Result.Schema, document.Components.Schemas)
		schema := st.Decode[jsonschema.Schema](t, []byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")))
		resolved, err := schema.Resolve(nil)
		require.NoError(t, err, method.Name)
		require.NoError(t, resolved.Validate(st.Call[any](c, method.Name, params)), method.Name)
		delete(calls, method.Name)
	}
	require.Empty(t, calls)
}

func TestEndOfInputReachesAnInteractiveJob(t *testing.T) {
	replies, _ := pipe(st.ParallelHome(t), st.RequestLine(1, "job/run", M{
		"id":     "a",
		"launch": st.Shell("tr a-z A-Z; cat; exit 4", M{"interactive": true}),
	})+
		st.RequestLine(2, "job/input", M{"id": "a", "text": "typed\n"}))
	ran := st.Decode[st.Ran](t, replies[1].Result)
	require.Equal(t, "failed 4", ran.Job.End())
	require.Contains(t, ran.Stdout, "TYPED")
}

func TestPipedControlsKeepTheirOrder(t *testing.T) {
	replies, _ := pipe(st.ParallelHome(t), st.RequestLine(1, "job/submit", M{"id": "a", "launch": st.Shell("sleep 600")})+
		st.RequestLine(2, "job/suspend", M{"id": "a"})+st.RequestLine(3, "job/cancel", M{"id": "a"}))
	require.Equal(t, "suspended", st.Decode[st.Job](t, replies[2].Result).State)
	require.Nil(t, replies[3].Error)
}
