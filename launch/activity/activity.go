// Package activity is how a slow request tells its caller what it is doing.
package activity

import "fmt"

// Activity is what a slow request is doing.
type Activity struct {
	Message string
	// Copying is set while files are being copied.
	Copying *Copying
	// Blocked is set while the request waits for another one, which Message names.
	Blocked bool
}

// Copying is how far a copy has come, in bytes.
type Copying struct {
	Done, Total int64
}

// Progress is told of each new activity.
type Progress func(Activity)

// Ignore is a Progress for a caller that does not want to know.
func Ignore(Activity) {}

// Say reports an activity that has only a message.
func (p Progress) Say(message string) { p(Activity{Message: message}) }

// WaitFor reports that the request cannot go on until the holder of a lock has finished.
func (p Progress) WaitFor(holder string) {
	p(Activity{Message: "waiting for " + holder, Blocked: true})
}

// Copied reports how far a copy has come.
func (p Progress) Copied(done, total int64, message string) {
	p(Activity{
		Message: fmt.Sprintf("%s (%.1f of %.1f MB)", message, megabytes(done), megabytes(total)),
		Copying: &Copying{Done: done, Total: total},
	})
}

// WillCopy reports a copy of which only the size is known.
func (p Progress) WillCopy(total int64, message string) {
	p(Activity{
		Message: fmt.Sprintf("%s (%.0f MB)", message, megabytes(total)),
		Copying: &Copying{Total: total},
	})
}

func megabytes(size int64) float64 { return float64(size) / 1e6 }
