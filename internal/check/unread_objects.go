package check

import "gitops-build/internal/finding"

func init() { register("unread_objects", Admission, unreadObjects, finding.ObjectsUnread) }

// unreadObjects reports the paths of --with-objects that validation has to do without.
func unreadObjects(p *Pass) error {
	p.Report(p.Repository.Unread...)
	return nil
}
