package reconcile

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/memo"
)

// Models builds each Model and each Change of one target once, for all its checks. The zero value is ready to use.
type Models struct {
	models  memo.Map[*cluster.Index, *Model]
	changes memo.Map[[2]*cluster.Index, *Change]
}

// Of returns the Model of a State.
func (m *Models) Of(x *cluster.Index) *Model {
	model, _ := m.models.Do(x, func() (*Model, error) { return New(x), nil })
	return model
}

// Between returns the way from one State to another.
func (m *Models) Between(before, after *cluster.Index) *Change {
	change, _ := m.changes.Do([2]*cluster.Index{before, after}, func() (*Change, error) {
		return NewChange(m.Of(before), m.Of(after)), nil
	})
	return change
}
