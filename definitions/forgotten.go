package definitions

import (
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Forgotten says how to read the end of a job that the scheduler no longer knows.
type Forgotten struct {
	Parser             string `json:"parser,omitempty" jsonschema:"The parser of the scheduler's own output file in the job's folder. Its last record gives state and reason."`
	StoppedIsCancelled bool   `json:"stoppedIsCancelled,omitempty" jsonschema:"That file names every other cause, so a job that was told to stop was cancelled if the file has no record."`
	Always             bool   `json:"always,omitempty" jsonschema:"The scheduler's status does not say why it stopped a job, so that file is also read for jobs that it still knows."`
}

// ReadLog returns the last record in the scheduler's own output file for a job. It is empty if there is none.
// Jobs may share such a file, so unless nativeID is empty, the records that name another job are passed over.
func (d *Definition) ReadLog(log []byte, nativeID string) (last Record, err error) {
	parser := d.Parsers.Get(d.Forgotten.Parser)
	_, err = parser.Read(strings.NewReader(document.Text(log)), func(record Record) {
		if nativeID == "" || record.NativeID == "" || record.NativeID == nativeID {
			last = record
		}
	})
	last.NativeID = ""
	return last, err
}

func (d *Definition) checkForgotten() (problems fault.Problems) {
	switch name := d.Forgotten.Parser; {
	case name == "" && d.Forgotten.StoppedIsCancelled:
		problems.Add("forgotten.parser", "is required with stoppedIsCancelled")
	case name != "" && !d.Parsers.Has(name):
		problems.Add("forgotten.parser", "there is no such parser%s", fault.Suggest(name, d.Parsers.Keys()))
	}
	return problems
}
