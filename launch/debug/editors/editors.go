// Package editors writes the configurations by which an editor's own gdb reaches the gdbservers of a job's ranks.
package editors

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Format names a client.
type Format string

// The clients: VS Code's C/C++ extension, Eclipse CDT, Neovim's nvim-dap, and gdb itself.
const (
	CppDbg  Format = "cppdbg"
	CDT     Format = "cdt"
	NvimDAP Format = "nvim-dap"
	GDB     Format = "gdb"
)

// Choices lists the formats.
func (Format) Choices() []string {
	return []string{string(CppDbg), string(CDT), string(NvimDAP), string(GDB)}
}

// NeedsTCP reports whether the client cannot be given a Unix socket.
func (f Format) NeedsTCP() bool { return f == CDT }

// Rank is the way to one gdbserver.
type Rank struct {
	Rank    int    `json:"rank"`
	Address string `json:"address" jsonschema:"What follows target remote: a Unix socket, or 127.0.0.1:PORT for one connection."`
}

// Job is what the configurations are about. Its paths are on this machine.
type Job struct {
	ID, GDB, Program, Cwd string
	// Libraries is the folder of those that were fetched. It is empty if the job's own files are at hand.
	Libraries string
	// Sources maps folders on the host to local ones.
	Sources map[string]string
	// InitFile holds Setup, for a client that takes commands only from a file.
	InitFile string
	Ranks    []Rank
}

// File is a configuration as its client reads it from disk.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Configurations is the result of debug/configurations.
type Configurations struct {
	Format         Format           `json:"format"`
	Configurations []map[string]any `json:"configurations" jsonschema:"One for each rank: an entry of launch.json for cppdbg, a table for nvim-dap's run, {name, text} for cdt, and {name, argv, commands} for gdb."`
	Compounds      []map[string]any `json:"compounds,omitempty" jsonschema:"For cppdbg: the one that starts all ranks."`
	Files          []File           `json:"files" jsonschema:"The same as files: launch.json, a Lua file, or a .launch or .gdb file for each rank."`
	Ranks          []Rank           `json:"ranks" jsonschema:"In the order of configurations."`
	Program        string           `json:"program" jsonschema:"The program, or its copy, on this machine."`
	Warnings       []string         `json:"warnings"`
}

// Write returns the job's configurations in a format.
func (j *Job) Write(format Format) Configurations {
	c := Configurations{Format: format, Ranks: j.Ranks, Program: j.Program, Warnings: []string{}}
	switch format {
	case CppDbg:
		j.cppdbg(&c)
	case CDT:
		j.cdt(&c)
	case NvimDAP:
		j.nvimDAP(&c)
	case GDB:
		j.gdb(&c)
	}
	return c
}

func (j *Job) name(rank Rank) string { return fmt.Sprintf("%s rank %d", j.ID, rank.Rank) }

func (j *Job) file(rank Rank, ending string) string {
	return fmt.Sprintf("%s-rank-%d.%s", j.ID, rank.Rank, ending)
}

// remoteTimeout is how many seconds gdb waits for an answer. It is long, because a rank
// may wait in the queue, and a lost link may come back.
const remoteTimeout = "86400"

// Setup returns the gdb commands that come before connecting.
func (j *Job) Setup() []string {
	// With any sysroot on this machine, gdb reads no library through the connection.
	sysroot := cmp.Or(filepath.ToSlash(j.Libraries), "/")
	commands := []string{"set remotetimeout " + remoteTimeout, "set sysroot " + sysroot}
	if j.Libraries != "" {
		commands = append(commands, "set solib-search-path "+filepath.ToSlash(j.Libraries))
	}
	for _, pair := range Substitutions(j.Sources) {
		commands = append(commands, "set substitute-path "+pair)
	}
	return append(commands, "set breakpoint pending on")
}

// Substitutions returns the arguments of gdb's substitute-path for each folder that has another name here.
// The longest comes first, since gdb takes the first that fits. No command can hold a line break.
func Substitutions(sources map[string]string) (pairs []string) {
	for _, from := range slices.Backward(slices.Sorted(maps.Keys(sources))) {
		to := filepath.ToSlash(sources[from])
		if to != from && from != "" && !strings.ContainsAny(from+to, "\r\n") {
			pairs = append(pairs, quote(from)+" "+quote(to))
		}
	}
	return pairs
}

func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

func (j *Job) gdb(c *Configurations) {
	for _, rank := range j.Ranks {
		commands := append(j.Setup(), "file "+quote(filepath.ToSlash(j.Program)), "target remote "+rank.Address)
		argv := []string{j.GDB, "-q"}
		for _, command := range commands {
			argv = append(argv, "-ex", command)
		}
		entry := map[string]any{"name": j.name(rank), "argv": argv, "commands": commands}
		c.Configurations = append(c.Configurations, entry)
		c.Files = append(c.Files, File{j.file(rank, "gdb"), strings.Join(commands, "\n") + "\n"})
	}
}
