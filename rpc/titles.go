package rpc

import "cmp"

// progressTitles are the headings of the progress bars of the methods that report what they are doing.
var progressTitles = map[string]string{
	"manager/check":        "Checking the manager",
	"job/submit":           "Submitting the job",
	"job/run":              "Running the job",
	"job/rerun":            "Submitting the job again",
	"job/get":              "Reading the job",
	"job/wait":             "Waiting for the job",
	"job/follow":           "Following the job",
	"job/prune":            "Pruning old jobs",
	"job/fetch":            "Fetching files",
	"job/forward":          "Forwarding the port",
	"profile/report":       "Reading the profile",
	"profile/lines":        "Reading the profile",
	"profile/compare":      "Comparing the profiles",
	"profile/scaling":      "Reading the scaling study",
	"profile/export":       "Exporting the profile",
	"debug/configurations": "Preparing to debug",
	"debug/stacks":         "Taking the stacks",
}

func progressTitle(method string) string { return cmp.Or(progressTitles[method], method) }
