package cli

import (
	"encoding/json"
	"errors"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/definitions/fault"
	"slipway/rpc"
)

// replyError is an error reply.
type replyError struct {
	wire *jsonrpc2.Error
	data rpc.ErrorData
}

// Error gives the service's advice as a command or a flag.
func (e replyError) Error() string { return withAdvice(e.wire.Message, e.data.Advice) }

// asReplyError turns the library's error for an error reply into a replyError, and returns any other as it is.
func asReplyError(err error) error {
	wire, ok := errors.AsType[*jsonrpc2.Error](err)
	if !ok {
		return err
	}
	reply := replyError{wire: wire}
	if wire.Data != nil {
		_ = json.Unmarshal(*wire.Data, &reply.data)
	}
	return reply
}

// dataOf returns the typed fields of an error reply. They are empty for any other error.
func dataOf(err error) rpc.ErrorData {
	reply, _ := errors.AsType[replyError](err)
	return reply.data
}

// adviceTexts says how to take each step on the command line.
var adviceTexts = map[fault.Step]string{
	fault.ListJobs:         "slipway jobs shows the jobs",
	fault.ListTasks:        "slipway jobs ID lists its tasks",
	fault.ListSystemJobs:   "slipway jobs --all-users lists its jobs",
	fault.AddManager:       "add it with slipway managers add",
	fault.DetectDefinition: "slipway managers add can find it by asking the host",
	fault.ReplaceManager:   "give --replace to change it",
	fault.RemoveLive:       "wait for them, cancel them, or give --force to forget them and leave them running",
	fault.ForgetLive:       "cancel it first, or give --force to forget it and leave it running",
	fault.ForgetLater:      "forget it later, or give --force to leave its folder behind",
	fault.ForgetDamaged:    "restore it from a backup, or set it aside with slipway forget",
	fault.ForgetLost:       "slipway forget deletes it",
	fault.PruneUnrecorded:  "give --unrecorded to prune it",
	fault.FetchElsewhere:   "fetch to another folder, or give --overwrite",
	fault.IsolateOrOverwrite: "give --isolate (sync.isolate) to run in a copy of the folder, " +
		"or --overwrite (sync.overwrite) to go ahead",
}

// withAdvice returns a message of the service's, with its advice in the command line's words.
func withAdvice(message string, advice *fault.Advice) string {
	if advice == nil || adviceTexts[advice.Step] == "" {
		return message
	}
	return advice.Cause + "; " + adviceTexts[advice.Step]
}
