package memory

import (
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
)

// containerLimit returns the lowest memory limit of the process's cgroup and those above it, v1 or v2.
func containerLimit(root fs.FS) (limit int64, limited bool) {
	const unlimited = math.MaxInt64 / 2
	limit = unlimited
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(line, ":")
		if controller != "" && controller != "memory" {
			continue
		}
		file := "memory.max"
		if controller != "" {
			file = "memory.limit_in_bytes"
		}
		// A container may see its own cgroup at the root, whatever the path says.
		for group := path.Clean("/" + group); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controller, group, file))
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit, limit < unlimited
}
