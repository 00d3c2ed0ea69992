package prepare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/internal/buildstamp"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/transfer"
)

// approveSync refuses a sync whose altered files other jobs are going to read.
func (p *preparation) approveSync(ctx context.Context, altered []string) error {
	users, err := folderUsers(ctx, p.host, p.cwd)
	if err != nil {
		return err
	}
	users = slices.DeleteFunc(users, func(user folderUser) bool { return !slices.ContainsFunc(altered, user.reads) })
	files := slices.DeleteFunc(slices.Clone(altered), func(file string) bool {
		return !slices.ContainsFunc(users, func(user folderUser) bool { return user.reads(file) })
	})
	return p.protect(ctx, users, "sync", files)
}

// approveBuild refuses a build that may change what other jobs are going to run.
func (p *preparation) approveBuild(ctx context.Context, stamp *buildstamp.Build) error {
	users, err := folderUsers(ctx, p.host, p.cwd)
	if err != nil {
		return err
	}
	users = slices.DeleteFunc(users, func(user folderUser) bool { return user.toolFolder != stamp.Folder })
	if len(users) == 0 {
		return nil
	}
	repeats, changed, err := stamp.Repeats(ctx, runner.Shell(p.host))
	if err != nil || repeats {
		return err
	}
	return p.protect(ctx, users, "build", changed)
}

// protect refuses a step that would reach other jobs through some files. With sync.overwrite, it warns instead.
func (p *preparation) protect(ctx context.Context, users []folderUser, step string, files []string) error {
	users, err := confirmUsers(ctx, p.host, users)
	if err != nil || len(users) == 0 {
		return err
	}
	if p.launch.Overwrites() {
		p.result.Warnings = append(p.result.Warnings, fmt.Sprintf("the %s has changed %s", step, describeUsers(users)))
		return nil
	}
	clash := fault.Clash{Files: files}
	for _, user := range users {
		clash.Jobs = append(clash.Jobs, user.id)
	}
	if len(files) == 0 {
		return fault.Clashing(clash,
			"the %s is not the one that last succeeded in %s, so it would change %s", step, p.cwd, describeUsers(users))
	}
	return fault.Clashing(clash, "the %s of %s would change %s", step, transfer.List(files), describeUsers(users))
}

// describeUsers is what follows "would change" in a message.
func describeUsers(users []folderUser) string {
	var waiting, profiled []string
	for _, user := range users {
		if user.waiting {
			waiting = append(waiting, user.id)
		} else {
			profiled = append(profiled, user.id)
		}
	}
	var parts []string
	if len(waiting) > 0 {
		parts = append(parts, fmt.Sprintf("what the waiting %s will run", nameJobs(waiting)))
	}
	if len(profiled) > 0 {
		parts = append(parts, fmt.Sprintf("the program that is being profiled in %s", nameJobs(profiled)))
	}
	return strings.Join(parts, ", and ")
}

func nameJobs(ids []string) string {
	const most = 5
	switch {
	case len(ids) == 1:
		return "job " + ids[0]
	case len(ids) > most:
		return fmt.Sprintf("jobs %s and %d more", strings.Join(ids[:most], ", "), len(ids)-most)
	}
	return "jobs " + strings.Join(ids, ", ")
}
