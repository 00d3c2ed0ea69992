package wire

import (
	"bytes"
	"encoding/json"
	"strconv"
	"sync"
	"time"
)

// ProgressMethod is the notification that tells of a slow request.
const ProgressMethod = "$/progress"

// progressDelay keeps quick requests from flashing a progress bar.
const progressDelay = 250 * time.Millisecond

// Progress is the params of $/progress.
type Progress struct {
	Token any           `json:"token" jsonschema:"The request's workDoneToken, or else its id."`
	Value ProgressValue `json:"value"`
}

// ProgressValue is one report of a request's progress.
type ProgressValue struct {
	Kind  ProgressKind `json:"kind"`
	Title string       `json:"title" jsonschema:"A heading for the whole request, such as Fetching files."`
	Activity
}

// ProgressKind is a report's place among those of its request.
type ProgressKind string

// Choices lists the kinds.
func (ProgressKind) Choices() []string { return []string{"begin", "report", "end"} }

// Activity is what a request is doing.
type Activity struct {
	Message string   `json:"message"`
	Copying *Copying `json:"copying,omitempty" jsonschema:"Set while files are being copied."`
	Blocked bool     `json:"blocked,omitempty" jsonschema:"Set while the request waits for another one, which the message names."`
}

// Copying is how far a copy has come.
type Copying struct {
	Done  int64 `json:"done" jsonschema:"The bytes that have been copied."`
	Total int64 `json:"total" jsonschema:"The bytes that are to be copied."`
}

// takeToken returns a request's params without workDoneToken, and the token of its progress. Client libraries keep
// a request's id to themselves, so their users name their own token, as with a language server.
// A notification, which has no id, gets no token.
func takeToken(given *json.RawMessage, id json.RawMessage) (params, token json.RawMessage) {
	const key = "workDoneToken"
	if given == nil || bytes.Equal(*given, null) {
		return nil, id
	}
	var fields map[string]json.RawMessage
	if !bytes.Contains(*given, []byte(key)) || json.Unmarshal(*given, &fields) != nil || fields[key] == nil {
		return *given, id
	}
	token = unescapeHTML(fields[key])
	if id == nil || bytes.Equal(token, null) {
		token = id
	}
	delete(fields, key)
	params, _ = json.Marshal(fields) // What has just been read can be written.
	return params, token
}

// reporter sends the progress of one call, once that has lasted for progressDelay.
type reporter struct {
	out *outbox
	// token is nil if nothing is to be sent.
	token json.RawMessage
	// call tells calls with the same token apart.
	call    uint64
	started time.Time
	title   string

	mu           sync.Mutex
	latest       Activity
	timer        *time.Timer
	begun, ended bool
}

func newReporter(out *outbox, token json.RawMessage, call uint64) *reporter {
	return &reporter{out: out, token: token, call: call, started: time.Now()}
}

func (r *reporter) report(activity Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended || r.token == nil {
		return
	}
	r.latest = activity
	switch delay := progressDelay - time.Since(r.started); {
	case r.begun:
		r.send("report")
	case delay <= 0:
		r.begin()
	case r.timer == nil:
		r.timer = time.AfterFunc(delay, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.begin()
		})
	}
}

func (r *reporter) begin() {
	if !r.begun && !r.ended {
		r.begun = true
		r.send("begin")
	}
}

func (r *reporter) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	if r.timer != nil {
		r.timer.Stop()
	}
	if r.begun {
		r.send("end")
	}
}

func (r *reporter) send(kind ProgressKind) {
	// The kind is in the key so that a report never replaces the beginning.
	key := string(kind) + strconv.FormatUint(r.call, 10)
	value := ProgressValue{Kind: kind, Title: r.title, Activity: r.latest}
	notify(r.out, ProgressMethod, key, Progress{Token: r.token, Value: value})
}
