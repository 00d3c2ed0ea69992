package transfer

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"slipway/launch/activity"
)

// meter counts the bytes written to it, and reports them ten times a second.
// It also stops a cancelled copy, since the script's children may outlive it.
type meter struct {
	cancelled   func() error
	progress    activity.Progress
	done, total int64
	message     string
	reported    time.Time
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	if time.Since(m.reported) > 100*time.Millisecond {
		m.reported = time.Now()
		m.progress.Copied(m.done, max(m.done, m.total), m.message)
	}
	return len(data), m.cancelled()
}

func (m *meter) finish(message string) { m.progress.Copied(m.done, m.done, message) }

// List names the first few of any number of paths.
func List(paths []string) string {
	var quoted []string
	for _, name := range paths[:min(len(paths), 10)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	text := strings.Join(quoted, ", ")
	if more := len(paths) - len(quoted); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func warn(warnings []string, what string, paths []string) []string {
	if len(paths) == 0 {
		return warnings
	}
	return append(warnings, what+": "+List(paths))
}
