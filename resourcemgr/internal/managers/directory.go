package managers

import (
	"context"
	_ "embed" // for the script
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
)

//go:embed directory.sh
var directoryScript string

// directoriesOutsideHome returns the likeliest first. Whether compute nodes mount them, only a job can tell.
func directoriesOutsideHome(ctx context.Context, machine host.Host) ([]string, error) {
	var stdout strings.Builder
	command := host.Command{Argv: []string{"/bin/sh", "-c", shell.WithArguments(directoryScript, machine.User())}}
	if _, err := machine.Run(ctx, command, &stdout); err != nil {
		return nil, err
	}
	return strings.FieldsFunc(stdout.String(), func(c rune) bool { return c == 0 }), nil
}

// chooseDirectory returns the directory for a new manager whose compute nodes cannot write to home.
func (r *Registry) chooseDirectory(ctx context.Context, config Config) (string, error) {
	machine, err := r.reachForAdd(ctx, config, "give a directory")
	if err != nil {
		return "", err
	}
	directories, err := directoriesOutsideHome(ctx, machine)
	if err != nil {
		return "", err
	}
	if len(directories) == 0 {
		return "", fault.At("directory", "is required, since compute nodes cannot write to your home folder, and Slipway "+
			"finds no work or scratch folder of yours on %s; name a folder that the nodes mount", machine.Name())
	}
	return directories[0], nil
}

// OtherDirectories returns the places in the user's work and scratch folders where a manager's directory could be.
func (r *Registry) OtherDirectories(ctx context.Context, name string) ([]string, error) {
	c, err := r.Connect(ctx, name, OnRequest)
	if err != nil {
		return nil, err
	}
	return directoriesOutsideHome(ctx, c.Host)
}

// SetDirectory changes a manager's directory, or with "" gives it the default. Its finished jobs stay where they are.
func (r *Registry) SetDirectory(name, directory string) error {
	config, _, err := r.Config(name)
	if err != nil {
		return err
	}
	config.Directory = directory
	return r.save(&config, true)
}

// File returns the path of a manager's file, or "" if it has none.
func (r *Registry) File(name string) string {
	_, file, _ := r.folder.find(name)
	return file
}
