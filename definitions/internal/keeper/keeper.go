// Package keeper holds the scripts of the keeper: the program of an allocation, which schedules the jobs within it.
//
//	login node                  the allocation's first node      any of its nodes
//	keeper-control.sh ─ files ─ keeper.sh ─ a scheduler's hooks ─ keeper-node.sh ─ job.sh
//
// keeper-queue.awk makes all decisions, and within.toml describes keeper-control.sh as a scheduler.
package keeper

import (
	"bytes"
	"embed"
	"slices"
)

//go:embed *.sh *.awk
var scripts embed.FS

// Definition is the text of within.toml.
//
//go:embed within.toml
var Definition []byte

// Program is the file that an allocation runs.
const Program = "keeper.sh"

// hooksFile has the default hooks. On a host, the scheduler's own follow them.
const hooksFile = "keeper-hooks.sh"

// Files returns the keeper's files by name, for a scheduler with the given allocation.scripts.
func Files(hooks ...[]byte) map[string][]byte {
	files := map[string][]byte{}
	// The files are part of the program, so reading them cannot fail.
	entries, _ := scripts.ReadDir(".")
	for _, entry := range entries {
		files[entry.Name()], _ = scripts.ReadFile(entry.Name())
	}
	files[hooksFile] = bytes.Join(slices.Insert(slices.Clone(hooks), 0, files[hooksFile]), []byte("\n"))
	return files
}
