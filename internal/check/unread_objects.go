package check

import "gitops-build/internal/finding"

func init() {
	register(Check{
		Name: "unread_objects", Phase: Admission, Run: unreadObjects,
		Codes: []finding.Code{finding.ObjectsUnread},
	})
}

// unreadObjects reports the paths of --with-objects that validation has to do without.
func unreadObjects(p *Pass) error {
	p.Report(p.Repository.Unread...)
	return nil
}
