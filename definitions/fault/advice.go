package fault

import (
	"errors"
	"slices"
	"strings"
)

// Advice is the next step that a message recommends, for a client that has its own command or button for that step.
type Advice struct {
	Step  Step   `json:"step" jsonschema:"What the message ends by recommending."`
	Cause string `json:"cause" jsonschema:"The message without that recommendation, which names methods and params."`
}

// Step is something that a user can do about a failure.
type Step string

// The steps that messages recommend.
const (
	ListJobs           Step = "listJobs"
	ListTasks          Step = "listTasks"
	ListSystemJobs     Step = "listSystemJobs"
	AddManager         Step = "addManager"
	DetectDefinition   Step = "detectDefinition"
	ReplaceManager     Step = "replaceManager"
	RemoveLive         Step = "removeLive"
	ForgetLive         Step = "forgetLive"
	ForgetLater        Step = "forgetLater"
	ForgetDamaged      Step = "forgetDamaged"
	ForgetLost         Step = "forgetLost"
	PruneUnrecorded    Step = "pruneUnrecorded"
	FetchElsewhere     Step = "fetchElsewhere"
	IsolateOrOverwrite Step = "isolateOrOverwrite"
)

// Choices lists the steps.
func (Step) Choices() []string {
	var names []string
	for _, step := range []Step{
		ListJobs, ListTasks, ListSystemJobs, AddManager, DetectDefinition, ReplaceManager, RemoveLive,
		ForgetLive, ForgetLater, ForgetDamaged, ForgetLost, PruneUnrecorded, FetchElsewhere, IsolateOrOverwrite,
	} {
		names = append(names, string(step))
	}
	return names
}

// recommendation is a step, and the end of a message that describes it.
type recommendation struct {
	step   Step
	ending string
}

// recommendationAmong returns the recommendation of an error among a format's arguments, so that it survives wrapping.
func recommendationAmong(args []any) recommendation {
	for _, arg := range slices.Backward(args) {
		if err, isError := arg.(error); isError {
			if known, ok := errors.AsType[*Error](err); ok {
				return known.recommended
			}
		}
	}
	return recommendation{}
}

// Advise ends the error's message, and that of its last problem, with words that describe a step.
func (e *Error) Advise(step Step, words string) *Error {
	e.recommended = recommendation{step: step, ending: "; " + words}
	e.Message += e.recommended.ending
	if last := len(e.Problems) - 1; last >= 0 {
		e.Problems = slices.Clone(e.Problems)
		e.Problems[last].Message += e.recommended.ending
		e.Problems[last].recommended = e.recommended
	}
	return e
}

// Advice returns the step with which the error's message ends, or nil.
func (e *Error) Advice() *Advice {
	cause, atEnd := strings.CutSuffix(e.Message, e.recommended.ending)
	if e.recommended.step == "" || !atEnd {
		return nil
	}
	return &Advice{Step: e.recommended.step, Cause: cause}
}
