package prometheus

import (
	"strings"
	"sync"
)

// verdicts saves parsing the same patterns and rules for every copy of a chart. It is emptied when it is full.
type verdicts struct {
	// judge says what is wrong with a text, or returns "".
	judge func(text string) string

	lock   sync.Mutex
	byText map[string]string
	size   int
}

func (v *verdicts) of(text string) string {
	const mostBytes, entrySize = 1 << 20, 64
	v.lock.Lock()
	verdict, known := v.byText[text]
	v.lock.Unlock()
	if known {
		return verdict
	}
	verdict = v.judge(text)
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.byText == nil || v.size > mostBytes {
		v.byText, v.size = map[string]string{}, 0
	}
	v.byText[strings.Clone(text)] = verdict
	v.size += len(text) + entrySize
	return verdict
}
