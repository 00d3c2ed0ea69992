package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slipway/launch/description"
	"slipway/rpc"
)

// options returns where the service is to keep things.
func (a *app) options() (rpc.Options, error) {
	config, err := baseFolder("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return rpc.Options{}, err
	}
	state, err := baseFolder("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return rpc.Options{}, err
	}
	options := rpc.Options{
		Version:     a.version,
		Managers:    filepath.Join(config, "managers"),
		State:       state,
		LoginHolder: a.loginHolder,
		Definitions: []string{filepath.Join(config, "definitions")},
	}
	for _, folder := range filepath.SplitList(os.Getenv("SLIPWAY_DEFINITIONS")) {
		if folder != "" {
			options.Definitions = append(options.Definitions, folder)
		}
	}
	return options, nil
}

// baseFolder follows the XDG specification, which has a relative path ignored.
func baseFolder(variable, underHome string) (string, error) {
	if folder := os.Getenv(variable); filepath.IsAbs(folder) {
		return filepath.Join(folder, "slipway"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set HOME or %s, so that Slipway has a folder for its files", variable)
	}
	return filepath.Abs(filepath.Join(home, underHome, "slipway"))
}

// findProject returns the nearest folder, from this one up, that has saved launches, or else this folder.
func findProject() string {
	const separator = string(filepath.Separator)
	here, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	for folder := here; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if description.IsProject(folder) {
			return folder
		}
		// Above the user's own folders, others could leave a file.
		if !strings.HasPrefix(filepath.Dir(folder)+separator, home+separator) {
			break
		}
	}
	return here
}
