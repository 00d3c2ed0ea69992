package rpc

import (
	"context"
	"errors"

	"slipway/launch/browse"
	"slipway/resourcemgr"
)

const authPrompt = "auth/prompt"

type hostsParams struct {
	SSHConfig string `json:"sshConfig,omitempty" jsonschema:"The file to read, instead of ~/.ssh/config."`
}

// Hosts is the result of host/list.
type Hosts struct {
	Hosts []resourcemgr.Alias `json:"hosts"`
}

func listHosts(_ *request, p *hostsParams) (result Hosts, err error) {
	result.Hosts, err = resourcemgr.Aliases(p.SSHConfig)
	return result, err
}

func listFiles(r *request, p *browse.FolderRequest) (browse.Folder, error) {
	return r.launches.Browser.Files(r.ctx, *p)
}

// ModuleList is the result of host/modules.
type ModuleList struct {
	Modules []string `json:"modules" jsonschema:"In order, as a launch's modules takes them."`
}

func listModules(r *request, p *browse.Surroundings) (result ModuleList, err error) {
	result.Modules, err = r.launches.Browser.Modules(r.ctx, *p)
	return result, err
}

// Answer is the client's reply to auth/prompt.
type Answer struct {
	Answer *string `json:"answer,omitempty" jsonschema:"Without one, or with an error for a reply, the login ends."`
}

var errNoAnswer = errors.New("the client gave no answer")

// ask passes a login's question on to a client that has said it can prompt.
func (s *server) ask(ctx context.Context, prompt resourcemgr.Prompt) (string, error) {
	if !s.prompts.Load() {
		return "", errNoAnswer
	}
	var reply Answer
	err := s.peer.Ask(ctx, authPrompt, prompt, &reply)
	if err != nil || reply.Answer == nil {
		// The client's own words might repeat a secret.
		return "", errNoAnswer
	}
	return *reply.Answer, nil
}
