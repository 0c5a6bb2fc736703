package paths

import (
	"path/filepath"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestRootConfinesPaths(t *testing.T) {
	dir := testenv.Tree{
		"repo/app/a": "", "repo/common/b": "", "repo-2/c": "", "secret": "",
		"repo/app/in": "-> ../common", "repo/app/out": "-> ../..", "repo/common/loop": "-> .",
	}.Write(t)
	root := Root(filepath.Join(dir, "repo"))
	t.Chdir(filepath.Join(dir, "repo", "app"))
	for path, inside := range map[string]bool{
		"a": true, "../common/b": true, "in/b": true, "not/there": true, "..": true,
		"../../secret": false, "../../repo-2/c": false, "out/secret": false, "out/not/there": false, filepath.Join(dir, "secret"): false,
	} {
		if _, err := root.Resolve(path); (err == nil) != inside {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := root.CheckTree("in"); err != nil {
		t.Errorf("a tree with a loop inside the root: %v", err)
	}
	if err := root.CheckTree("."); err == nil || err.Error() != "out: this path leads outside the repository" {
		t.Errorf("a tree with a way out: %v", err)
	}
}
