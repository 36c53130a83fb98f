package cache

import (
	"encoding/binary"
	"encoding/json"
	"slices"
)

// Value is an entry that is kept as JSON, except for its Blobs. JSON would be slow to read for those.
type Value interface {
	// Blobs returns the fields that the JSON leaves out, always in the same order.
	Blobs() []*[]byte
}

// Load fills in a Value from the entry that this very build has saved for key, and reports whether there is one.
func (c *Cache) Load(key string, into Value) bool {
	if c == nil {
		return false
	}
	data, ok := c.Get(BuildID() + key)
	next := func() []byte {
		// The entry's checksum holds, so its sizes are true.
		size, rest := binary.BigEndian.Uint64(data), data[8:]
		data = rest[size:]
		return slices.Clip(rest[:size])
	}
	if !ok || json.Unmarshal(next(), into) != nil {
		return false
	}
	for _, blob := range into.Blobs() {
		*blob = next()
	}
	return true
}

// Save stores a Value for this very build, since another may make it otherwise.
func (c *Cache) Save(key string, value Value) {
	if c == nil {
		return
	}
	head, err := json.Marshal(value)
	if err != nil {
		return
	}
	var parts [][]byte
	for _, blob := range slices.Insert(value.Blobs(), 0, &head) {
		parts = append(parts, binary.BigEndian.AppendUint64(nil, uint64(len(*blob))), *blob)
	}
	c.Put(BuildID()+key, slices.Concat(parts...))
}

// Blob is a text within a Value. Its JSON is empty, so it must be among the Value's Blobs.
type Blob struct {
	Data []byte `json:"-"`
}
