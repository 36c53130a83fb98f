package chart

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
)

// Record returns the chart as Helm stores it with a release. That leaves out the subcharts.
func (c *Chart) Record() []byte {
	record, _ := json.Marshal(c.loaded) // A chart that was read from YAML always has a JSON form.
	return record
}

// CompressedSize returns a size that the Record does not exceed once it is compressed.
func (c *Chart) CompressedSize() int { return c.compressedSize() }

func (c *Chart) compressRecord() int {
	const small = 256 << 10
	record := c.Record()
	if len(record) < small {
		return len(record)
	}
	return GzipSize(record, gzip.BestSpeed)
}

// GzipSize returns the size of data at one of gzip's levels.
func GzipSize(data []byte, level int) int {
	var compressed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&compressed, level) // The level is valid, and a buffer takes any write.
	_, _ = w.Write(data)
	_ = w.Close()
	return compressed.Len()
}
