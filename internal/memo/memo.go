// Package memo does a piece of work once, however many goroutines ask for it.
package memo

import "sync"

// Map holds results by key. The zero value is ready to use.
type Map[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]func() (V, error)
}

// Do returns the result of the first work given for key, waiting for it if it
// is still running.
func (m *Map[K, V]) Do(key K, work func() (V, error)) (V, error) {
	m.mu.Lock()
	call, ok := m.calls[key]
	if !ok {
		if m.calls == nil {
			m.calls = map[K]func() (V, error){}
		}
		call = sync.OnceValues(work)
		m.calls[key] = call
	}
	m.mu.Unlock()
	return call()
}
