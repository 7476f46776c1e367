package billing

import "sync"

// memo computes each key's value once, and one at a time. Its zero value is ready to use.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, _ := m.try(key, func() (V, error) { return compute(), nil })
	return value
}

// try does not keep an error, which may only mean that one reader has disconnected.
func (m *memo[K, V]) try(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, found := m.values[key]; found {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return value, nil
}
