package rpc

import (
	"context"
	"errors"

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
