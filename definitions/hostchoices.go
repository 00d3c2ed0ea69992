package definitions

import "cmp"

// toolKeys has the table of a launch that holds a kind's attributes, where that is not attributes.
var toolKeys = map[Kind]string{Profiler: "profile", Debugger: "debug"}

// FindChoices returns the values that a host offers for the definition's settings, by the key that each has in a
// launch. run runs one of the definition's commands there.
func (d *Definition) FindChoices(run func(command string) ([]Record, error)) (map[string][]string, error) {
	keysByCommand := map[string][]string{}
	if d.Commands.Has(Queues) && d.HonoursResource("queue") {
		keysByCommand[Queues] = []string{"resources.queue"}
	}
	for name, attribute := range d.Attributes.All() {
		if command := attribute.ChoicesFrom; command != "" {
			keysByCommand[command] = append(keysByCommand[command], cmp.Or(toolKeys[d.Kind], "attributes")+"."+name)
		}
	}
	choices := map[string][]string{}
	for command, keys := range keysByCommand {
		records, err := run(command)
		if err != nil {
			return nil, err
		}
		names, seen := []string{}, map[string]bool{}
		for _, r := range records {
			if r.Name != "" && !seen[r.Name] {
				seen[r.Name] = true
				names = append(names, r.Name)
			}
		}
		for _, key := range keys {
			choices[key] = names
		}
	}
	return choices, nil
}
