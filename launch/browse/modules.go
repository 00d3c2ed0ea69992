package browse

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/definitions/natural"
	"slipway/launch/internal/runner"
)

// modulesTimeout allows for a site without a cache of its module files.
const modulesTimeout = 2 * time.Minute

// module is a function or an alias of the login shell, so it runs as the last part of the setup. sh and csh read these
// lines alike. The marks part its output from that of the setup, and tell of its failure.
const (
	listMark    = "slipway-modules-follow"
	failureMark = "slipway-modules-failed"
	listModules = "echo " + listMark + "\nmodule -t avail || echo " + failureMark
)

// availableModule is a line of the terse list, such as gcc/12(default) <L>. The other lines are headings, which end in
// a colon, and Lmod's names of folders, which end in a slash.
var availableModule = regexp.MustCompile(`(?m)^(\w(?:[\w.+:@=/-]*[\w.+@=-])?)(?:[ \t]*(?:\(.*\)|<.*>|\{.*\}))*[ \t\r]*$`)

// Modules returns the names that Lmod or Environment Modules can load. A host that has neither has none.
func (b *Browser) Modules(ctx context.Context, s Surroundings) ([]string, error) {
	d, err := s.launch()
	if err != nil {
		return nil, err
	}
	host, leave, err := b.Hosts.Visit(ctx, s.ManagerName(), "")
	if err != nil {
		return nil, err
	}
	defer leave()

	command := runner.NewCommand(d, &host.Site, "modules", "sh", "-c", `printf '\0%s\0' "${MODULEPATH-}"`)
	command.Setup = append(command.Setup, listModules)
	timed, stop := context.WithTimeout(ctx, modulesTimeout)
	defer stop()
	fields, exit, err := command.Fields(timed, host)
	if ctx.Err() == nil && errors.Is(timed.Err(), context.DeadlineExceeded) {
		return nil, fault.New(fault.Unreachable, "module avail on %s gave no answer within %v", host.Where(), modulesTimeout)
	}
	if err != nil {
		return nil, err
	}
	if exit.Code != 0 || len(fields) < 3 {
		return nil, fault.New(fault.Unsupported, "setup or modules failed on %s: %s", host.Where(), exit.Why(fields[0]))
	}

	modulePath := fields[len(fields)-2]
	_, output, _ := strings.Cut(strings.Join(fields[:len(fields)-2], ""), listMark+"\n")
	output, _, failed := strings.Cut(output, failureMark)
	if modulePath == "" {
		return []string{}, nil
	}
	if failed {
		return nil, fault.New(fault.Unsupported, "module avail failed on %s: %s", host.Where(), strings.TrimSpace(output))
	}
	return readModules(output), nil
}

func readModules(output string) []string {
	names := []string{}
	for _, match := range availableModule.FindAllStringSubmatch(output, -1) {
		names = append(names, match[1])
	}
	slices.SortFunc(names, natural.Compare)
	return slices.Compact(names)
}
