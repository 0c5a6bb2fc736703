package memory

import (
	"testing"
	"testing/fstest"
)

func TestContainerLimit(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"v2":           {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000\n"}, 1000},
		"v2, a parent": {map[string]string{"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "7\n"}, 7},
		"v1":           {map[string]string{"proc/self/cgroup": "3:cpu:/x\n2:memory:/pod\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9\n"}, 9},
		"v1, no limit": {map[string]string{"proc/self/cgroup": "2:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n"}, 0},
		"not Linux":    {},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got, limited := containerLimit(root); limited != (c.want > 0) || (limited && got != c.want) {
			t.Errorf("%s: %d, %t", name, got, limited)
		}
	}
}
