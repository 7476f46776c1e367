package analysis

// ForgetShortcuts makes the next Step treat no group as unchanged or abandoned.
func (s *State) ForgetShortcuts() { s.cycles++ }
