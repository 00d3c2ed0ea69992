package output

import (
	"context"
	"strings"

	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
)

// mostRemoteTasks bounds the tasks in a Tail over SSH. Each costs a round trip, even if it has printed nothing.
const mostRemoteTasks = 100

// Tail returns the last page of a stream. An array's is that of its last tasks, in order.
// cut is whether there is more before it.
func (o *Reader) Tail(ctx context.Context, id string, stream records.Stream) (text string, cut bool, err error) {
	r, err := o.records.Peek(id)
	if err != nil {
		return "", false, err
	}
	o.terminals.AwaitEnd(ctx, r)
	tasks := r.Indices()
	if stream == records.BuildOutput {
		tasks = []int{records.NoTask}
	}
	skipped := r.Host != "" && len(tasks) > mostRemoteTasks
	if skipped {
		tasks = tasks[len(tasks)-mostRemoteTasks:]
	}
	pages := make([]string, len(tasks))
	// Tasks may share a file.
	read := map[string]bool{}
	room := int64(defaultPage)
	for i := len(tasks) - 1; i >= 0 && !cut; i-- {
		page, err := o.NewPass().readWithin(ctx, r, tasks[i], Extent{Stream: stream, Offset: -room}, monitor.LinkWait)
		if err != nil {
			return "", false, err
		}
		if read[page.Path] {
			continue
		}
		read[page.Path] = true
		pages[i] = page.Text
		room -= page.Next - page.Offset
		cut = page.Offset > 0 || (room == 0 && i > 0)
	}
	return strings.Join(pages, ""), cut || skipped, nil
}
