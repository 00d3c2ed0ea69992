package resourcemgr

import (
	"os"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
)

// EditFile replaces a user's file, which may be absent, with what edit makes of
// it. No other Slipway process edits it meanwhile, and it keeps its permissions.
func (s *Service) EditFile(file string, edit func([]byte) ([]byte, error)) error {
	unlock, err := s.disk.Lock(file)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := document.ReadFile(file)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	text, err = edit(text)
	if err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return store.WriteFile(file, text, 0o600)
	}
	if info.Mode().Perm()&0o200 == 0 {
		return fault.New(fault.Conflict, "%s is read-only", file)
	}
	if err := store.WriteFile(file, text, 0o600); err != nil {
		return err
	}
	return os.Chmod(file, info.Mode().Perm())
}
