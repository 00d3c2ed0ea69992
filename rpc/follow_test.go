package rpc

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// fakeOutput is a job whose files hold what is in now, and grow to what is in later once they are followed.
type fakeOutput struct {
	tasks int
	// sharing is how many of them, from the first, have one file.
	sharing    int
	now, later map[string]string
}

func (o fakeOutput) Get(context.Context, string, int) (job resourcemgr.Job, _ error) {
	if o.tasks > 0 {
		job.Tasks = map[lifecycle.State]int{lifecycle.Running: o.tasks}
	}
	return job, nil
}

func (o fakeOutput) Wait(ctx context.Context, id string, task int, _ lifecycle.State) (resourcemgr.Job, error) {
	return o.Get(ctx, id, task)
}

// Tasks has one task on each page.
func (o fakeOutput) Tasks(_ context.Context, _ string, _ lifecycle.State, page resourcemgr.Page) (
	resourcemgr.TaskListing, error,
) {
	index, _ := strconv.Atoi(page.Cursor)
	listing := resourcemgr.TaskListing{Tasks: []resourcemgr.TaskStatus{{Task: index}}}
	if index+1 < o.tasks {
		listing.Next = strconv.Itoa(index + 1)
	}
	return listing, nil
}

// read returns a page of two bytes at most.
func (o fakeOutput) read(files map[string]string, task int, extent resourcemgr.Extent) resourcemgr.Output {
	path := string(extent.Stream)
	if task >= o.sharing {
		path += strconv.Itoa(task)
	}
	rest := files[path][min(int(extent.Offset), len(files[path])):]
	text := rest[:min(len(rest), 2)]
	return resourcemgr.Output{
		Path:   path,
		Text:   text,
		Offset: extent.Offset,
		Next:   extent.Offset + int64(len(text)),
		Size:   int64(len(files[path])),
	}
}

func (o fakeOutput) Read(_ context.Context, _ string, task int, extent resourcemgr.Extent) (resourcemgr.Output, error) {
	page := o.read(o.now, task, extent)
	page.Done = o.later[page.Path] == "" && page.Next >= page.Size
	return page, nil
}

func (o fakeOutput) Follow(_ context.Context, _ string, task int, extent resourcemgr.Extent, _ <-chan struct{},
	emit func(resourcemgr.Output) error,
) error {
	for {
		page := o.read(o.later, task, extent)
		page.Done = page.Next >= page.Size
		if err := emit(page); err != nil || page.Done {
			return err
		}
		extent.Offset = page.Next
	}
}

func TestFollowingChosenStreams(t *testing.T) {
	type files = map[string]string
	stdout := []resourcemgr.Stream{resourcemgr.Stdout}
	for name, test := range map[string]struct {
		job    fakeOutput
		params followParams
		want   string
	}{
		"what is written comes first, in the order asked for": {
			job:    fakeOutput{now: files{"stdout": "abc", "stderr": "x"}, later: files{"stderr": "xy"}},
			params: followParams{Streams: []resourcemgr.Stream{"stderr", "stdout", "stderr"}},
			want:   "x|ab|c|y|",
		},
		"only what is written, the build's first": {
			job:    fakeOutput{now: files{"stdout": "a", "build": "cc"}, later: files{"stdout": "ab"}},
			params: followParams{Written: true},
			want:   "cc|a|",
		},
		"task after task, over all pages of tasks": {
			job:    fakeOutput{tasks: 3, now: files{"stdout2": "c"}, later: files{"stdout0": "a", "stdout1": "b"}},
			params: followParams{Streams: stdout},
			want:   "0:a|1:b|2:c|",
		},
		"one task": {
			job:    fakeOutput{tasks: 2, now: files{"stdout0": "a", "stdout1": "b"}},
			params: followParams{taskParams: taskParams{Task: new(1)}, Streams: stdout},
			want:   "1:b|",
		},
		"a file that tasks share, once": {
			job:    fakeOutput{tasks: 3, sharing: 3, now: files{"stdout": "abc"}},
			params: followParams{Streams: stdout},
			want:   "0:ab|0:c|",
		},
		"the files of tasks that come after some which share one": {
			job:    fakeOutput{tasks: 5, sharing: 3, now: files{"stdout": "abc", "stdout3": "defg", "stdout4": "h"}},
			params: followParams{Streams: stdout},
			want:   "0:ab|0:c|3:de|3:fg|4:h|",
		},
		"a shared file that is still empty, once": {
			job:    fakeOutput{tasks: 2, sharing: 2, later: files{"stdout": "abc"}},
			params: followParams{Streams: stdout},
			want:   "0:ab|0:c|",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			record := func(_ context.Context, page Outputted) error {
				if page.Task != nil {
					got += fmt.Sprint(*page.Task, ":")
				}
				got += page.Text + "|"
				return nil
			}
			sent := map[resourcemgr.Stream]*sentFiles{}
			f := follower{followParams: &test.params, jobs: test.job, output: test.job, send: record, sent: sent}
			require.NoError(t, f.sendChosen(t.Context()))
			assert.Equal(t, test.want, got)
		})
	}
}

// countedOutput counts the bytes that are read.
type countedOutput struct {
	fakeOutput
	bytes int
}

func (o *countedOutput) Read(ctx context.Context, id string, task int, extent resourcemgr.Extent) (
	resourcemgr.Output, error,
) {
	page, err := o.fakeOutput.Read(ctx, id, task, extent)
	o.bytes += len(page.Text)
	return page, err
}

func TestASharedFileIsNotReadAgainForEachTask(t *testing.T) {
	job := &countedOutput{fakeOutput: fakeOutput{tasks: 100, sharing: 100, now: map[string]string{"stdout": "abcdef"}}}
	f := follower{
		followParams: &followParams{Streams: []resourcemgr.Stream{resourcemgr.Stdout}},
		jobs:         job,
		output:       job,
		send:         func(context.Context, Outputted) error { return nil },
		sent:         map[resourcemgr.Stream]*sentFiles{},
	}
	require.NoError(t, f.sendChosen(t.Context()))
	assert.Equal(t, len("abcdef")+len("ab"), job.bytes, "only the second task has looked at its start")
}
