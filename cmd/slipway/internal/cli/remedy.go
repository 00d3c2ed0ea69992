package cli

import (
	"os"
	"strings"

	"golang.org/x/term"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// chooseRemedy offers a user at a terminal the ways past a conflict.
// If none is chosen, it returns the error to end with.
func (a *app) chooseRemedy(failure error) (*fault.Remedy, error) {
	var remedies []fault.Remedy
	if conflict := dataOf(failure).Conflict; conflict != nil {
		remedies = conflict.Remedies
	}
	attended := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
	if len(remedies) == 0 || a.json || !attended {
		return nil, failure
	}
	notice("%s", failure)
	var choices []string
	for _, remedy := range remedies {
		choices = append(choices, "["+remedy.Name[:1]+"]"+remedy.Name[1:])
	}
	question := resourcemgr.Prompt{
		Message: "Type " + strings.Join(choices, " or ") + ", or only Enter to give up:",
		Echo:    true,
	}
	for {
		answer := a.client.logins.terminal.ask(a.ctx, question)
		if answer == nil || strings.TrimSpace(*answer) == "" {
			return nil, exitCode(exitFailure)
		}
		for _, remedy := range remedies {
			if strings.HasPrefix(remedy.Name, strings.ToLower(strings.TrimSpace(*answer))) {
				return &remedy, nil
			}
		}
	}
}
