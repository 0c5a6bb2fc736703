package prometheus

import (
	"strings"
	"sync/atomic"

	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// cached remembers the answers of a check, since every copy of a chart repeats the same expressions and patterns.
// The answers outlive a run, so they are all dropped once they take too much memory.
func cached(check func(text string) string) func(string) string {
	const mostBytes, entrySize = 2 << 20, 256
	var answers atomic.Pointer[parallel.Memo[string, string]]
	var size atomic.Int64
	answers.Store(new(parallel.Memo[string, string]))
	return func(text string) string {
		// The clone keeps the cache from pinning the entire input that the text is a slice of.
		answer, _ := answers.Load().Get(strings.Clone(text), func() (string, error) {
			if size.Add(int64(len(text)+entrySize)) > mostBytes {
				size.Store(0)
				answers.Store(new(parallel.Memo[string, string]))
			}
			return check(text), nil
		})
		return answer
	}
}
