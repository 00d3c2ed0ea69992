package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/launch"
	"slipway/resourcemgr"
	"slipway/rpc"
)

func (a *app) hosts() *cobra.Command {
	command := &cobra.Command{Use: "hosts", Short: "List the aliases in your SSH configuration", Args: cobra.NoArgs}
	file := command.Flags().String("ssh-config", "", "the file to read, instead of ~/.ssh/config")
	command.RunE = func(*cobra.Command, []string) error {
		_, err := show(a, "host/list", params{"sshConfig": *file}, func(result rpc.Hosts) error {
			return table("ALIAS\tHOST\tUSER", result.Hosts, func(h resourcemgr.Alias) []any { return []any{h.Name, cmp.Or(h.HostName, "-"), h.User} })
		})
		return err
	}
	return command
}

func (a *app) fetch() *cobra.Command {
	command := &cobra.Command{
		Use: "fetch [flags] ID PATH...", Short: "Copy a job's results to this machine", Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeJobs(),
		Long:    "Copy files, folders and the matches of patterns from a job's host, and print their local paths.\nA relative path starts at the folder that the job ran in.",
		Example: "  slipway fetch 3f9c21aa 'out/*.h5' run.log --to results",
	}
	to := command.Flags().String("to", ".", "the folder to copy into")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := a.showCopying(); err != nil {
			return err
		}
		_, err := show(a, "job/fetch", params{"id": args[0], "paths": args[1:], "to": *to}, func(fetched launch.Fetched) error {
			warn(fetched.Warnings)
			return table("", fetched.Files, func(file string) []any { return []any{file} })
		})
		return err
	}
	return command
}

// showCopying tells of a copy's progress every two seconds.
func (a *app) showCopying() error {
	last := time.Now()
	return listen(a, "$/progress", func(report progress) {
		if strings.HasSuffix(report.Value.Message, " MB)") && report.Value.Kind != "end" && time.Since(last) > 2*time.Second && !a.json {
			last = time.Now()
			notice("%s", report.Value.Message)
		}
	})
}

// progress is the params of $/progress.
type progress struct {
	Value struct{ Kind, Message string }
}

// submitPrepared submits a launch that has a sync or a build, which may take long: it
// streams the build to standard error meanwhile, and Ctrl-C cancels the job.
func (a *app) submitPrepared(ctx context.Context, request params) (job resourcemgr.Job, err error) {
	if request["id"] == "" {
		request["id"] = strings.ToLower(rand.Text()[:8])
	}
	if err := a.showCopying(); err != nil {
		return job, err
	}
	// The service registers the job before it looks at later requests.
	reply, err := a.client.conn.DispatchCall(ctx, "job/submit", request)
	if err != nil {
		return job, err
	}
	id := fmt.Sprint(request["id"])
	defer context.AfterFunc(a.ctx, func() {
		if a.interrupted() {
			_, _ = callWithin[json.RawMessage](context.WithoutCancel(ctx), a, "job/cancel", params{"id": id})
		}
	})()
	following, stop := context.WithCancel(ctx)
	defer stop()
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		if described := within(request, "launch"); (described["build"] != nil || described["profile"] != nil) && !a.json {
			// What keeps the output from being read also shows in the reply.
			_ = a.copyUnit(following, id, nil, []copying{{resourcemgr.BuildOutput, os.Stderr}}, true, newCopiedFiles())
		}
	}()
	if err = inWords(reply.Wait(ctx, &job)); err != nil {
		stop()
	}
	<-followed
	return job, err
}
