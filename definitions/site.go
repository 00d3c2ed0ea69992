package definitions

import (
	"maps"
)

// WithSiteSettings returns a manager's attributes together with those that the command site has found.
// The manager's own win, however it spells their names.
func (d *Definition) WithSiteSettings(manager map[string]any, found map[string]string) map[string]any {
	merged := map[string]any{}
	for name, value := range found {
		merged[name] = value
	}
	for key := range manager {
		if name, known := d.attributeName(key); known {
			delete(merged, name)
		}
	}
	maps.Copy(merged, manager)
	return merged
}
