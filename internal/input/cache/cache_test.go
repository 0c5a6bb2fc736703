package cache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, size int64) *Cache {
	c := New(dir, size)
	t.Cleanup(c.Close)
	return c
}

func tree(key string) Entry { return Entry{Trees, key} }

func fill(dir string) error {
	return errors.Join(
		os.Mkdir(filepath.Join(dir, "app"), 0o755),
		os.WriteFile(filepath.Join(dir, "app", "web.yaml"), []byte("right"), 0o644),
		os.Symlink("app", filepath.Join(dir, "link")),
	)
}

// treeSize is what fill takes: a block each for the entry, its seal, two folders, a file and a link.
const treeSize = 6 * blockSize

func ensure(t *testing.T, c *Cache, key string) string {
	t.Helper()
	dir, err := c.Ensure(t.Context(), tree(key), fill)
	if err != nil {
		t.Error(err)
	}
	if text, err := os.ReadFile(filepath.Join(dir, "link", "web.yaml")); string(text) != "right" {
		t.Errorf("%s has %q: %v", key, text, err)
	}
	return dir
}

func TestADamagedFolderIsMadeAgain(t *testing.T) {
	const file = "content/app/web.yaml"
	for name, damage := range map[string]func() error{
		"a file is deleted":  func() error { return os.Remove(file) },
		"a file is emptied":  func() error { return os.Truncate(file, 0) },
		"a file is altered":  func() error { return os.WriteFile(file, []byte("wrong"), 0o644) },
		"a file is renamed":  func() error { return os.Rename(file, file+".bak") },
		"a file is added":    func() error { return os.WriteFile("content/app/more.yaml", nil, 0o644) },
		"a link is changed":  func() error { return errors.Join(os.Remove("content/link"), os.Symlink(".", "content/link")) },
		"the content is cut": func() error { return os.RemoveAll("content") },
		"the seal is gone":   func() error { return os.Remove("seal") },
		"the seal is empty":  func() error { return os.Truncate("seal", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			first := New(root, DefaultSize)
			ensure(t, first, "a")
			first.Close()
			if _, found := first.Find(t.Context(), tree("a")); !found {
				t.Fatal("an intact folder was not found")
			}
			first.Close()
			t.Chdir(tree("a").in(root))
			must(t, damage())
			t.Chdir(root)
			second := open(t, root, DefaultSize)
			if _, found := second.Find(t.Context(), tree("a")); found {
				t.Error("it was found")
			}
			ensure(t, second, "a")
			if got := list(t, root, Trees); got != "a" {
				t.Errorf("the cache holds %q", got)
			}
		})
	}
}

func TestADamagedFileIsMissing(t *testing.T) {
	root, entry := t.TempDir(), Entry{Resolved, "a"}
	c := open(t, root, DefaultSize)
	must(t, c.Write(entry, []byte("1.10.0")))
	must(t, c.Write(Entry{Resolved, "b"}, []byte("2.0.0")))
	if data, _ := c.Read(entry); string(data) != "1.10.0" {
		t.Fatalf("got %q", data)
	}
	intact, _ := os.ReadFile(entry.in(root))
	other, _ := os.ReadFile(Entry{Resolved, "b"}.in(root))
	for _, damaged := range [][]byte{nil, intact[:len(intact)-3], []byte("1.2.0\n"), other} {
		must(t, os.WriteFile(entry.in(root), damaged, 0o600))
		if data, found := c.Read(entry); found {
			t.Errorf("got %q", data)
		}
	}
}

func list(t *testing.T, root string, area Area) string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(root, string(area)))
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestTrimmingGoesByLastUse(t *testing.T) {
	root := t.TempDir()
	first := New(root, DefaultSize)
	must(t, first.Write(Entry{Renders, "r"}, nil))
	must(t, os.MkdirAll(filepath.Join(tree("unsealed").in(root), "app"), 0o755))
	for _, key := range []string{"a", "b", "c"} {
		ensure(t, first, key)
	}
	first.Close()
	for i, entry := range []Entry{tree("a"), {Renders, "r"}, tree("unsealed"), tree("b"), tree("c")} {
		must(t, os.Chtimes(entry.in(root), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	second := New(root, 2*treeSize)
	ensure(t, second, "a")
	second.Close()
	trees := list(t, root, Trees)
	renders := list(t, root, Renders)
	if trees != "a c" || renders != "" {
		t.Errorf("the trees %q and the renders %q are left", trees, renders)
	}
}

func TestTrimmingLeavesWhatIsInUseOrSpared(t *testing.T) {
	root := t.TempDir()
	ensure(t, open(t, root, DefaultSize), "busy")
	c := New(root, 1)
	ensure(t, c, "spared")
	ensure(t, c, "other")
	c.Spare(tree("spared"))
	c.Close()
	if got := list(t, root, Trees); got != "busy spared" {
		t.Errorf("%q are left", got)
	}
}

func TestRunsShareATinyCache(t *testing.T) {
	root := t.TempDir()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 20 {
				c := New(root, 1)
				for _, key := range []string{"a", "b", "a"} {
					ensure(t, c, key)
				}
				c.Close()
			}
		})
	}
	all.Wait()
}

func TestWithoutAWritableFolderNothingIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, root := range []string{"", file} {
		c := New(root, DefaultSize)
		dir := ensure(t, c, "a")
		c.Close()
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s is left", dir)
		}
	}
}
