package secret

import (
	"slices"
	"strings"
)

// windowSize is the length of the shortest part of a text that the index finds.
const windowSize = 8

// window holds up to windowSize consecutive bytes of a text. White space is left
// out, since indenting and folding change it.
type window uint64

// index finds any part of the texts that were added to it. A search takes time in
// line with the searched text, however many texts there are. The zero value is empty.
type index struct {
	origins map[window]*origin
	// shortSizes lists the lengths of the texts that fill no whole window.
	shortSizes []int
	// filter has a bit for each window. It rules out most positions faster than the map does.
	filter []uint64
}

func (w window) isFull() bool { return w>>(8*(windowSize-1)) != 0 }

const filterBits = 20

func (w window) filterPosition() (word, bit uint64) {
	hash := uint64(w) * 0x9E3779B97F4A7C15 >> (64 - filterBits)
	return hash / 64, 1 << (hash % 64)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

var spaceRemover = strings.NewReplacer(" ", "", "\n", "", "\t", "", "\r", "")

// windowsOf returns each window of a text, or the whole text if it is shorter than one.
func windowsOf(text string) (windows []window, size int) {
	text = spaceRemover.Replace(text)
	size = min(len(text), windowSize)
	var w window
	for i := range len(text) {
		w = w<<8 | window(text[i])
		if i+1 >= size {
			windows = append(windows, w)
		}
	}
	return windows, size
}

// add indexes a text. A window that is known already keeps its earlier origins too.
func (x *index) add(text string, from *origin) {
	windows, size := windowsOf(text)
	if size == 0 {
		return
	}
	x.addWindows(windows, size, from)
}

// addWindows indexes some windows of one size.
func (x *index) addWindows(windows []window, size int, from *origin) {
	if x.origins == nil {
		x.origins = map[window]*origin{}
		x.filter = make([]uint64, 1<<filterBits/64)
	}
	if size < windowSize && !slices.Contains(x.shortSizes, size) {
		x.shortSizes = append(x.shortSizes, size)
	}
	joined := map[*origin]*origin{nil: from, from: from}
	for _, w := range windows {
		earlier := x.origins[w]
		if joined[earlier] == nil {
			both := &origin{from: []*origin{earlier, from}}
			joined[earlier], joined[both] = both, both
		}
		x.origins[w] = joined[earlier]
		word, bit := w.filterPosition()
		x.filter[word] |= bit
	}
}

func (x *index) has(w window) bool {
	word, bit := w.filterPosition()
	return x.filter[word]&bit != 0 && x.origins[w] != nil
}

// scan visits each indexed window in text, with the bytes that it covers.
func (x *index) scan(text string, visit func(w window, start, end int)) {
	if len(x.origins) == 0 {
		return
	}
	var w window
	var offsets [windowSize]int
	count := 0
	for i := range len(text) {
		if isSpace(text[i]) {
			continue
		}
		w = w<<8 | window(text[i])
		offsets[count%windowSize] = i
		count++
		if count >= windowSize && x.has(w) {
			visit(w, offsets[count%windowSize], i+1)
		}
		for _, size := range x.shortSizes {
			if short := w & (1<<(8*size) - 1); count >= size && x.has(short) {
				visit(short, offsets[(count-size)%windowSize], i+1)
			}
		}
	}
}

// span is a stretch of text that overlapping windows cover.
type span struct {
	start, end int
	windows    []window
}

func (s span) length() int { return s.end - s.start }

func (s span) compare(other span) int { return s.start - other.start }

// in returns the span's text, without white space.
func (s span) in(text string) string { return spaceRemover.Replace(text[s.start:s.end]) }

// find returns the spans of text, in order.
func (x *index) find(text string) []span {
	var spans []span
	x.scan(text, func(w window, start, end int) {
		next := span{start: start, end: end}
		for len(spans) > 0 && spans[len(spans)-1].end > next.start {
			last := spans[len(spans)-1]
			next.start, next.windows = min(next.start, last.start), append(last.windows, next.windows...)
			spans = spans[:len(spans)-1]
		}
		next.windows = append(next.windows, w)
		spans = append(spans, next)
	})
	return spans
}

// originOf returns where the text of a span comes from.
func (x *index) originOf(s span) *origin {
	origins := make([]*origin, len(s.windows))
	for i, w := range s.windows {
		origins[i] = x.origins[w]
	}
	return joinOrigins(slices.Compact(origins))
}
