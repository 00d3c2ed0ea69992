package resourcemgr

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/lifecycle"
)

// Stream is one of a job's outputs.
type Stream string

// The streams that a launch can redirect.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// BuildOutput is the stream of a launch's build.
const BuildOutput Stream = "build"

// Choices lists the streams. scheduler is what the scheduler itself wrote for the job.
func (Stream) Choices() []string {
	return []string{string(Stdout), string(Stderr), string(BuildOutput), "scheduler"}
}

// The size of a page of output, by default and at most.
const (
	defaultPage = 64 << 10
	maxPage     = 1 << 20
)

// Extent says which part of an output to read.
type Extent struct {
	Stream Stream `json:"stream,omitempty" jsonschema:"stdout by default."`
	Offset int64  `json:"offset,omitempty" jsonschema:"In bytes. A negative one counts from the end."`
	Limit  int    `json:"limit,omitempty" jsonschema:"The most bytes in a page: 64 KiB by default, and 1 MiB at most."`
	Raw    bool   `json:"raw,omitempty" jsonschema:"Add data, the bytes as they are."`
}

// Output is one page of output.
type Output struct {
	Offset int64  `json:"offset"`
	Text   string `json:"text" jsonschema:"Whole characters only. Each byte that is not UTF-8 becomes U+FFFD."`
	Data   []byte `json:"data,omitempty" jsonschema:"With raw, the same bytes in base64."`
	Next   int64  `json:"next" jsonschema:"The offset to read on from."`
	Size   int64  `json:"size" jsonschema:"The bytes written so far."`
	Path   string `json:"path,omitempty" jsonschema:"The file on the host, which tasks of an array may share."`
	Done   bool   `json:"done" jsonschema:"The job is final, or for build the build is over, and this is the end of its output."`
}

// Output reads one page of what a job, or one task of it, has written.
func (s *Service) Output(ctx context.Context, id string, task int, extent Extent) (Output, error) {
	if extent.Limit < 0 {
		return Output{}, fault.At("limit", "cannot be negative")
	}
	r, err := s.current(ctx, id)
	if err != nil {
		return Output{}, err
	}
	return s.readPatiently(ctx, r, task, extent, patience)
}

// readPatiently gives a link that is down some time to come back.
func (s *Service) readPatiently(ctx context.Context, r *record, task int, extent Extent, limit time.Duration) (Output, error) {
	for deadline := time.Now().Add(limit); ; {
		page, err := s.readOutput(ctx, r, task, extent)
		if r.Host == "" || !fault.Is(err, fault.Unreachable) || time.Now().After(deadline) {
			return page, err
		}
		select {
		case <-ctx.Done():
			return page, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// files returns the file system that holds a job's folder. This machine's needs no manager.
func (s *Service) files(ctx context.Context, r *record, why occasion) (host.Files, error) {
	if r.Host == "" {
		return host.Disk{}, nil
	}
	c, err := s.hostOf(ctx, r, why)
	if err != nil {
		return nil, err
	}
	return c.host, nil
}

func (s *Service) readOutput(ctx context.Context, r *record, task int, extent Extent) (Output, error) {
	unit, err := r.unit(task)
	switch {
	case err != nil:
		return Output{}, err
	case extent.Stream == BuildOutput:
		// There is one build for all tasks.
		task = NoTask
	case task == NoTask && len(r.Tasks) > 0:
		return Output{}, fault.At("task", "job %s is an array, and each task has its own output; name one, such as %d", r.ID, r.Tasks[0].Index)
	case r.Folder == "" && !unit.Redirected:
		return Output{}, fault.New(fault.Unsupported, "job %s was submitted elsewhere, and its scheduler does not say where its output goes", r.ID)
	}
	if extent.Stream == "" {
		extent.Stream = Stdout
	}
	limit := defaultPage
	if extent.Limit > 0 {
		limit = min(max(extent.Limit, utf8.UTFMax), maxPage)
	}
	// The job may write more and end after the read, so this is decided before it.
	over := unit.State.Final() && s.terminal(r) == nil
	if extent.Stream == BuildOutput {
		over = r.Prepared || r.State != lifecycle.Submitting
	}
	page := Output{Offset: extent.Offset}
	var data []byte
	// Streams that share a file are read once, as standard output.
	merged := extent.Stream == Stderr && unit.Redirected && unit.Stderr == unit.Stdout
	if page.Path = r.outputPath(task, unit, extent.Stream); page.Path != "" && !merged {
		files, err := s.files(ctx, r, inPassing)
		if err == nil {
			data, page.Size, err = files.ReadAt(ctx, page.Path, extent.Offset, limit)
		}
		if err != nil {
			return Output{}, err
		}
	}
	if extent.Offset < 0 {
		page.Offset = max(page.Size+extent.Offset, 0)
		for skipped := 1; page.Offset > 0 && skipped < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); skipped++ {
			data, page.Offset = data[1:], page.Offset+1
		}
	}
	if page.Done = over && page.Offset+int64(len(data)) >= page.Size; !page.Done {
		data = wholeCharacters(data)
	}
	// Going through runes replaces each invalid byte.
	page.Text, page.Next = string([]rune(string(data))), page.Offset+int64(len(data))
	if extent.Raw {
		page.Data = data
	}
	return page, nil
}

// wholeCharacters cuts off a character whose other bytes are yet to come.
func wholeCharacters(data []byte) []byte {
	for start := len(data) - 1; start >= 0 && start > len(data)-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) {
			if !utf8.FullRune(data[start:]) {
				return data[:start]
			}
			break
		}
	}
	return data
}

// Follow passes each new page of output to emit, up to the one that is done. Once
// finish closes, it passes on what has been written by then, and returns.
func (s *Service) Follow(ctx context.Context, id string, task int, extent Extent, finish <-chan struct{}, emit func(Output) error) error {
	s.follow()
	r, err := s.jobs.peek(id)
	if err != nil {
		return err
	}
	if r.Host != "" {
		s.followers.Add(1)
		defer s.followers.Add(-1)
	}
	changed, stop := s.jobs.watch(id)
	defer stop()
	for pause, finishing, end := time.Duration(0), false, int64(-1); ; {
		r, err := s.jobs.peek(id)
		if err != nil {
			return err
		}
		page, err := s.readFollowed(ctx, r, task, extent)
		if err != nil {
			return err
		}
		if page.Size < extent.Offset && page.Size > 0 {
			// The job has replaced the file, as >/dev/stderr does.
			extent.Offset = 0
			continue
		}
		if finishing && end < 0 {
			end = page.Size
		}
		news := page.Next > page.Offset
		if news || page.Done {
			if err := emit(page); err != nil || page.Done {
				return err
			}
		}
		if finishing && (!news || page.Next >= end) {
			return nil
		}
		quickest, slowest := s.pace(r, task)
		if extent.Offset, pause = page.Next, min(max(pause*3/2, quickest), slowest); news {
			pause = quickest
		}
		wait := pause
		if news && page.Next < page.Size {
			wait = 0
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-finish:
			finishing = true
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// pace bounds the pause between two looks at an output. A change of the job cuts it short.
func (s *Service) pace(r *record, task int) (quickest, slowest time.Duration) {
	if r.Host == "" {
		return 10 * time.Millisecond, 150 * time.Millisecond
	}
	// Each look starts processes on a login node, so all followers share 50 looks a second.
	share := time.Duration(s.followers.Load()) * 20 * time.Millisecond
	if unit, err := r.unit(task); err == nil && unit.State != lifecycle.Submitting && unit.State.Waiting() {
		return max(5*time.Second, share), max(5*time.Second, share)
	}
	return max(100*time.Millisecond, share), max(400*time.Millisecond, share)
}

// readFollowed takes a host that is out of reach for one with no news.
func (s *Service) readFollowed(ctx context.Context, r *record, task int, extent Extent) (Output, error) {
	nothing := Output{Offset: extent.Offset, Next: extent.Offset, Size: extent.Offset}
	if r.Host != "" && s.paused(r.Manager) {
		return nothing, nil
	}
	page, err := s.readOutput(ctx, r, task, extent)
	if r.Host != "" && (fault.Is(err, fault.Unreachable) || fault.Is(err, fault.Auth)) {
		return nothing, nil
	}
	return page, err
}

// Tail returns the last page of a stream. An array's is its last tasks' in order.
func (s *Service) Tail(ctx context.Context, id string, stream Stream) (text string, cut bool, err error) {
	r, err := s.jobs.peek(id)
	if err != nil {
		return "", false, err
	}
	if terminal := s.terminal(r); terminal != nil {
		terminal.wait(ctx)
	}
	var tasks []int
	for task := range r.units() {
		tasks = append(tasks, task)
	}
	if stream == BuildOutput {
		tasks = []int{NoTask}
	}
	// Each costs a round trip, even if it has printed nothing.
	const mostRemote = 100
	skipped := r.Host != "" && len(tasks) > mostRemote
	if skipped {
		tasks = tasks[len(tasks)-mostRemote:]
	}
	pages, read := make([]string, len(tasks)), map[string]bool{}
	for i, room := len(tasks)-1, int64(defaultPage); i >= 0 && !cut; i-- {
		page, err := s.readPatiently(ctx, r, tasks[i], Extent{Stream: stream, Offset: -room}, linkPatience)
		if err != nil {
			return "", false, err
		}
		if read[page.Path] {
			continue
		}
		read[page.Path], room = true, room-(page.Next-page.Offset)
		pages[i], cut = page.Text, page.Offset > 0 || (room == 0 && i > 0)
	}
	return strings.Join(pages, ""), cut || skipped, nil
}
