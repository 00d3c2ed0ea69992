package launch

import "fmt"

// Activity is what a slow request is doing.
type Activity struct {
	Message string
	// Copying is set while files are being copied.
	Copying *Copying
}

// Copying is how far a copy has come, in bytes.
type Copying struct {
	Done, Total int64
}

// Progress is told of each new activity.
type Progress func(Activity)

func (p Progress) say(message string) { p(Activity{Message: message}) }

// copied reports how far a copy has come. It is a transfer.Progress.
func (p Progress) copied(done, total int64, message string) {
	p(Activity{
		Message: fmt.Sprintf("%s (%.1f of %.1f MB)", message, float64(done)/1e6, float64(total)/1e6),
		Copying: &Copying{Done: done, Total: total},
	})
}

// willCopy reports a copy of which only the size is known.
func (p Progress) willCopy(total int64, message string) {
	p(Activity{Message: fmt.Sprintf("%s (%.0f MB)", message, float64(total)/1e6), Copying: &Copying{Total: total}})
}

// progressOf passes the messages of activities to a debug session's watcher.
func progressOf(watcher Watcher) Progress {
	return func(activity Activity) { watcher.Progress(activity.Message) }
}
