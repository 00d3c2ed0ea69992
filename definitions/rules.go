package definitions

import (
	"cmp"

	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// Severity says what breaking a rule leads to.
type Severity string

// Choices lists the severities.
func (Severity) Choices() []string { return []string{"error", "warning", "unsupported"} }

// Rule names a combination of settings that a tool cannot take.
type Rule struct {
	When     template.Template `json:"when,omitzero" jsonschema:"The condition under which the rule is broken."`
	Key      string            `json:"key,omitempty" jsonschema:"The key of the launch to blame."`
	Message  template.Template `json:"message,omitzero"`
	Severity Severity          `json:"severity,omitempty" jsonschema:"error by default."`
}

// Check applies the rules, and reports required attributes that are missing.
func (s *Scope) Check() (problems fault.Problems, warnings []string, err error) {
	for name, attribute := range s.definition.Attributes.All() {
		if given := s.data["attributes"].(template.Data)[name]; attribute.Required && len(template.List(given)) == 0 {
			problems.Add("attributes."+name, "is required by %s", s.definition.Name)
		}
	}
	for name, rule := range s.definition.Rules.All() {
		broken, err := rule.When.Holds(s.data)
		if err != nil {
			return nil, nil, s.blame("rules."+name, err)
		}
		if !broken {
			continue
		}
		message, err := rule.Message.Word(s.data)
		if err != nil {
			return nil, nil, s.blame("rules."+name, err)
		}
		problem := fault.Problem{Key: rule.Key, Message: cmp.Or(message.Text(), "breaks the rule "+name)}
		switch rule.Severity {
		case "warning":
			warnings = append(warnings, problem.String())
		case "unsupported":
			return nil, nil, fault.New(fault.Unsupported, "%s", problem)
		default:
			problems = append(problems, problem)
		}
	}
	return problems, warnings, nil
}
