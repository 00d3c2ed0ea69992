package rpc

import (
	"reflect"
	"strings"
)

// typeNames has the protocol's name for each Go type whose own name says too little without its package. A name is
// promised to clients, so it stays when its type is renamed or moved.
var typeNames = map[string]string{
	"allocation.Summary":      "Allocation",
	"browse.Folder":           "FolderPage",
	"check.Report":            "ConformanceReport",
	"check.Result":            "ConformanceCheck",
	"check.Status":            "ConformanceStatus",
	"cluster.Removed":         "SystemRemovals",
	"cluster.Share":           "NodeShare",
	"cluster.Update":          "SystemUpdate",
	"collect.Measured":        "ProfileSource",
	"dap.allocationEvent":     "DebugAllocation",
	"dap.inputArguments":      "DebugInput",
	"dap.inputEvent":          "AwaitedInput",
	"dap.jobEvent":            "DebugJob",
	"debug.Frame":             "StackFrame",
	"debug.Group":             "StackGroup",
	"debug.Value":             "MergedValue",
	"debug.Variable":          "MergedVariable",
	"definitions.Entry":       "DefinitionEntry",
	"definitions.Kind":        "DefinitionKind",
	"description.Allocation":  "LaunchAllocation",
	"description.Base":        "LaunchBase",
	"description.Build":       "LaunchBuild",
	"description.Description": "Launch",
	"description.Imported":    "ImportedLaunch",
	"description.Mode":        "LaunchMode",
	"description.Request":     "SelectedLaunch",
	"description.Source":      "ImportSource",
	"description.Sync":        "LaunchSync",
	"editors.Configurations":  "DebugConfigurations",
	"editors.File":            "DebugFile",
	"editors.Format":          "DebugFormat",
	"editors.Rank":            "RankAddress",
	"export.Format":           "ExportFormat",
	"fault.Clash":             "Conflict",
	"fault.Kind":              "ErrorKind",
	"fault.Step":              "AdviceStep",
	"fetch.Result":            "FetchedFiles",
	"form.Browse":             "FormBrowse",
	"form.Draft":              "LaunchDraft",
	"form.Edit":               "FormEdit",
	"form.Field":              "FormField",
	"form.Form":               "LaunchForm",
	"form.Lookup":             "FormLookup",
	"form.Problem":            "FormProblem",
	"form.Section":            "FormSection",
	"form.Widget":             "FormWidget",
	"forward.State":           "ForwardState",
	"lifecycle.State":         "JobState",
	"managers.Prompt":         "AuthPrompt",
	"model.Unit":              "MetricUnit",
	"output.Output":           "OutputPage",
	"parser.Record":           "ParsedRecord",
	"processes.List":          "ProcessList",
	"profile.Change":          "RegionChange",
	"profile.Comparison":      "ProfileComparison",
	"profile.Point":           "ScalingPoint",
	"profile.Repeat":          "RepeatedRun",
	"profile.Report":          "ProfileReport",
	"profile.Scaling":         "ScalingReport",
	"profile.Split":           "TimeSplit",
	"profile.Trend":           "ScalingTrend",
	"profile.Wait":            "ImbalanceWait",
	"prune.Prunable":          "PruneItem",
	"prune.Pruned":            "PruneResult",
	"query.Listing":           "JobList",
	"query.TaskListing":       "TaskList",
	"ranks.Process":           "RankProcess",
	"ranks.Unsearched":        "UnsearchedNode",
	"records.Check":           "JobCheck",
	"records.Condition":       "DependencyCondition",
	"records.Frame":           "MessageFrame",
	"records.Message":         "JobMessage",
	"records.Related":         "RelatedMessage",
	"records.Stream":          "OutputKind",
	"relay.Mode":              "DebugMode",
	"resolve.Compiler":        "CompilerCommands",
	"resolve.Resolved":        "ResolvedLaunch",
	"resolve.Step":            "ResolvedStep",
	"resolve.Target":          "DebugTarget",
	"rpc.Answer":              "AuthAnswer",
	"rpc.Definitions":         "DefinitionList",
	"rpc.Exported":            "ExportedProfile",
	"rpc.Hosts":               "HostList",
	"rpc.Launches":            "LaunchList",
	"rpc.Managers":            "ManagerList",
	"rpc.Outputted":           "FollowedPage",
	"rpc.choices":             "DefinitionChoices",
	"rpc.describedDefinition": "Definition",
	"rpc.jobParams":           "JobReference",
	"rpc.nameParams":          "ManagerReference",
	"rpc.nothing":             "Empty",
	"rpc.unforwarded":         "EndedForward",
	"sharedlogin.Status":      "Login",
	"sshlink.Alias":           "HostAlias",
	"study.Job":               "StudyJob",
	"study.Plan":              "StudyPlan",
	"submission.Found":        "FoundAllocation",
	"submission.Preview":      "JobPreview",
	"submission.Tools":        "LaunchTools",
	"usage.Line":              "UsageLine",
	"usage.Scope":             "UsageScope",
}

// protocolName returns the name of a struct or an enum in the OpenRPC document.
func protocolName(of reflect.Type) string {
	if name, renamed := typeNames[of.String()]; renamed {
		return name
	}
	return capitalized(of.Name())
}

// identifier spells a method as generators do, such as JobSubmit for job/submit.
func identifier(method string) string {
	var name string
	for word := range strings.FieldsFuncSeq(method, func(r rune) bool { return r == '/' || r == '.' }) {
		name += capitalized(word)
	}
	return name
}

func capitalized(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
