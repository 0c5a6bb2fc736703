package atomicfile

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func contents(t *testing.T) string {
	t.Helper()
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, entry := range entries {
		data, _ := os.ReadFile(entry.Name())
		all = append(all, entry.Name()+"="+string(data))
	}
	return strings.Join(all, " ")
}

func edit(path string) Edit { return Edit{path, []byte("old"), []byte("new")} }

func TestModeAndSymlinkAreKept(t *testing.T) {
	t.Chdir(testenv.Tree{"a": "old", "b": "old", "link": "-> b"}.Write(t))
	if err := os.Chmod("a", 0o440); err != nil {
		t.Fatal(err)
	}
	if err := ReplaceAll(t.Context(), []Edit{edit("a"), edit("link")}); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat("a")
	target, _ := os.Readlink("link")
	if got := contents(t); got != "a=new b=new link=new" || info.Mode() != 0o440 || target != "b" {
		t.Errorf("got %s, mode %v, link to %q", got, info.Mode(), target)
	}
}

func TestAFaultLeavesEveryFileAsItWas(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, test := range []struct {
		ctx          context.Context
		second, want string
	}{
		{t.Context(), "missing", "missing: no such file or directory; no file was changed"},
		{t.Context(), "edited", "edited: something else changed the file"},
		{t.Context(), "grown", "grown: something else changed the file"},
		{stopped, "edited", "canceled"},
	} {
		t.Chdir(testenv.Tree{"a": "old", "edited": "odd", "grown": "older"}.Write(t))
		err := ReplaceAll(test.ctx, []Edit{edit("a"), edit(test.second)})
		if got := contents(t); err == nil || !strings.Contains(err.Error(), test.want) || got != "a=old edited=odd grown=older" {
			t.Errorf("want %q, got %v and %s", test.want, err, got)
		}
	}
}
