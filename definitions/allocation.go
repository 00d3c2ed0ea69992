package definitions

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/keeper"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// KeeperFolder is in the folder of an allocation. The files of a job within one start with the same word and a dot.
const KeeperFolder = "keeper"

// Allocation says how a scheduler's job can hold its nodes for other jobs.
type Allocation struct {
	Scripts     []string                          `json:"scripts,omitempty" jsonschema:"Shell files beside the definition, whose hooks list an allocation's nodes and start commands there."`
	Interactive bool                              `json:"interactive,omitempty" jsonschema:"The hook slipway_open_terminal can take a terminal from the login node to a node of the allocation."`
	Settings    document.Table[template.Template] `json:"settings,omitzero" jsonschema:"Values for those hooks, each in the variable slipway_setting_NAME."`
	Env         document.Table[template.Template] `json:"env,omitzero" jsonschema:"Variables to set in a job within an allocation, in place of those of the same name in env."`
}

// Within is what templates know of the allocation that a job runs in.
type Within struct {
	// Folder is the name of the allocation's own folder.
	Folder string
	// Whole is whether the job holds all of the allocation, however little of it its ranks need.
	Whole bool
	// Ended names, for a query, the folders of allocations that their scheduler has ended.
	Ended []string
}

// Within returns the definition of the scheduler for jobs within an allocation of this one. That is the allocation's
// keeper. It is nil if this scheduler holds no allocations.
func (d *Definition) Within() *Definition {
	if d.within == nil {
		return nil
	}
	return d.within()
}

func (d *Definition) checkAllocation() (problems fault.Problems) {
	allocation := &d.Allocation
	if d.Kind != Scheduler && d.Kind != "" && len(allocation.Scripts) > 0 {
		problems.Add("allocation", "only a scheduler holds allocations")
	}
	return slices.Concat(problems,
		checkVariableNames("allocation.settings", allocation.Settings.Keys()),
		checkVariableNames("allocation.env", allocation.Env.Keys()))
}

// addKeeper gives a scheduler that holds allocations the keeper's files.
func (d *Definition) addKeeper(chain []*layer) fault.Problems {
	if len(d.Allocation.Scripts) == 0 {
		return nil
	}
	problems := d.readWithHelpers(chain, "allocation.scripts", slices.Concat(d.Allocation.Scripts, []string{"ranks.sh"}))
	var hooks [][]byte
	for _, name := range d.Allocation.Scripts {
		hooks = append(hooks, d.files[name])
	}
	maps.Copy(d.files, keeper.Files(hooks...))
	d.within = sync.OnceValue(d.deriveWithin)
	return problems
}

// deriveWithin lays within.toml over what still holds of the scheduler once its queue is out of the way.
func (d *Definition) deriveWithin() *Definition {
	within := &Definition{
		Name:              d.Name,
		Source:            d.Source,
		Kind:              Scheduler,
		Title:             d.Title,
		Attributes:        d.Attributes,
		Tables:            d.Tables,
		Launcher:          d.Launcher,
		FallbackLaunchers: d.FallbackLaunchers,
		Import:            d.Import,
		Script: Script{
			Prefix:             d.Script.Prefix,
			DirectivesAnywhere: d.Script.DirectivesAnywhere,
			LoosePrefix:        d.Script.LoosePrefix,
			Continues:          d.Script.Continues,
			ReadsPast:          d.Script.ReadsPast,
			Node:               d.Script.Node,
			Before:             d.Script.Before,
			Cwd:                d.Script.Cwd,
			Program:            d.Script.Program,
			Interpreter:        d.Script.Interpreter,
			StopSignal:         d.Script.StopSignal,
		},
		files:     d.files,
		filesSum:  d.filesSum,
		ancestors: d.ancestors,
	}
	copyEntries(&within.Values, &d.Values)
	copyEntries(&within.Env, &d.Env)
	copyEntries(&within.Env, &d.Allocation.Env)
	file, err := document.Parse("within.toml", keeper.Definition)
	if err == nil {
		err = file.Decode(within).Err()
	}
	if err != nil {
		panic(err) // The file is part of the program.
	}
	if !d.Allocation.Interactive {
		within.Commands.Delete(Interactive)
	}
	for _, parser := range within.Parsers.All() {
		parser.Link(&within.Tables)
	}
	within.reads = variablesRead(within)
	return within
}

func copyEntries(to, from *document.Table[template.Template]) {
	for name, source := range from.All() {
		to.Put(name, new(*source))
	}
}

// Keeper returns the program of an allocation, with its arguments. Once it knows its nodes, it creates the file note.
func (s *Scope) Keeper(variables Variables, note shell.Word, idle time.Duration) ([]shell.Word, error) {
	settings, err := s.variables("allocation.settings", &s.definition.Allocation.Settings)
	if err != nil {
		return nil, err
	}
	argv := []shell.Word{
		shell.Word(variables.sh()), variables.Files + "/" + keeper.Program, variables.Directory, note,
		shell.Word("idle=" + strconv.Itoa(int(idle.Seconds()))),
	}
	resources := variables.Resources
	add := func(name string, count int64) {
		if count > 0 {
			argv = append(argv, shell.Word(fmt.Sprintf("%s=%d", name, count)))
		}
	}
	if resources.Ranks != nil || resources.RanksPerNode != nil || resources.Threads != nil {
		ranks, _, _ := resources.Layout()
		add("ranks", int64(ranks))
	}
	add("threads", int64(value(resources.Threads)))
	add("gpus", int64(value(resources.GPUs)))
	add("memory", (resources.Memory.bytes()+1<<20-1)>>20)
	if resources.Exclusive {
		add("exclusive", 1)
	}
	for _, setting := range settings {
		argv = append(argv, shell.Word("setting_"+setting.Name+"=")+setting.Value)
	}
	return argv, nil
}

// IsKeepersFile reports whether a name in a job's folder is one that the keeper of an allocation has made.
func IsKeepersFile(name string) bool {
	return name == KeeperFolder || strings.HasPrefix(name, KeeperFolder+".")
}
