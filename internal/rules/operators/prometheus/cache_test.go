package prometheus

import (
	"strings"
	"testing"
)

func TestCachedForgetsWhenFull(t *testing.T) {
	calls := 0
	check := cached(func(text string) string {
		calls++
		return text[:1]
	})
	for range 2 {
		if got := check("abc"); got != "a" || calls != 1 {
			t.Fatalf("got %q after %d calls", got, calls)
		}
	}
	check(strings.Repeat("b", 4<<20))
	if got := check("abc"); got != "a" || calls != 3 {
		t.Errorf("got %q after %d calls, so the cache grew past its limit", got, calls)
	}
}
