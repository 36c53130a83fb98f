package fault

// Guard turns a panic in work into an error. It leaves out the panic's value, which may hold a secret.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = Errorf("internal error in gitops-build (%T)", cause).WithFix("please report it, with the input that causes it")
		}
	}()
	return work()
}
