package check

// All returns every check.
func All() []Check { return registered }
