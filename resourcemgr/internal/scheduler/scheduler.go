// Package scheduler is a definition on a host, as typed calls: submit, status, cancel.
// It is the only place that runs a definition's commands, and it knows nothing of job records.
package scheduler

import (
	"context"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/resourcemgr/host"
)

// Settings are what a manager adds to its definition.
type Settings struct {
	Attributes map[string]any
	// CommandTimeout, unless it is zero, replaces the timeouts of the definition's commands.
	CommandTimeout document.Duration
	// Directory is the manager's, and Inbox the folder in it for its jobs' notes.
	// Without a Directory nothing is written to the host.
	Directory, Inbox string
}

// Scheduler runs one definition's commands on one host. It never changes.
type Scheduler struct {
	Definition *definitions.Definition
	host       host.Host
	settings   Settings
	// filesFolder is where the definition's files are, within the manager's directory.
	filesFolder string
}

// New returns a Scheduler. It runs nothing until it is used.
func New(definition *definitions.Definition, machine host.Host, settings Settings) *Scheduler {
	return &Scheduler{Definition: definition, host: machine, settings: settings, filesFolder: FilesFolder(definition)}
}

// With returns a Scheduler for another definition, with the same host and settings.
func (s *Scheduler) With(definition *definitions.Definition) *Scheduler {
	if definition == s.Definition {
		return s
	}
	return New(definition, s.host, s.settings)
}

// Has reports whether the definition has a command.
func (s *Scheduler) Has(command string) bool { return s.Definition.Commands.Has(command) }

// CheckNeeds fails if the host lacks a program of the definition's. A job might then start, but never be watched or ended.
func (s *Scheduler) CheckNeeds(ctx context.Context) error {
	missing, err := s.host.Lacks(ctx, s.Definition.Needs...)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return &host.NotInstalled{Program: strings.Join(missing, ", "), Host: s.host.Name()}
	}
	return nil
}
