package fetch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

const (
	maxSubmodules     = 100
	maxSubmoduleDepth = 5
)

func (c *checkout) findAbsentSubmodules(ctx context.Context) (dirs []string) {
	file := filepath.Join(c.root, ".gitmodules")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	for _, entry := range c.config(ctx, `^submodule\..*\.path$`, "--no-includes", "--file", file) {
		dir := filepath.Join(c.root, filepath.FromSlash(entry.value))
		if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
			dirs = append(dirs, entry.value)
		}
	}
	return dirs
}

// CheckSubmodules fails if a folder of the working tree lies in a submodule that is not checked out.
// withSubfolders makes it fail too if the folder contains one.
func (s *Store) CheckSubmodules(dir string, withSubfolders bool) error {
	for _, name := range s.home.absentSubmodules {
		absent := filepath.Join(s.Root(), name)
		if paths.Within(absent, dir) || (withSubfolders && paths.Within(dir, absent)) {
			return fmt.Errorf("the submodule %q is not checked out; run git submodule update --init --recursive", name)
		}
	}
	return nil
}

// exportSubmodules fills in the submodules, as `git submodule update --init --recursive` does for Argo CD.
func (s *shared) exportSubmodules(ctx context.Context, parent storedCommit, submodules []treeEntry, w *treeWriter) error {
	if len(submodules) == 0 {
		return nil
	}
	if len(submodules) > maxSubmodules || parent.depth >= maxSubmoduleDepth {
		return refused("%s has more than %d submodules, or they are nested more than %d deep", w.what, maxSubmodules, maxSubmoduleDepth)
	}
	declared := map[string]string{}
	sectionOf := map[string]string{}
	for _, entry := range parent.repo.config(ctx, `^submodule\.`, "--no-includes", "--blob", parent.hash+":.gitmodules") {
		declared[entry.key] = entry.value
		if section, isPath := strings.CutSuffix(entry.key, ".path"); isPath {
			sectionOf[entry.value] = section
		}
	}
	for _, submodule := range submodules {
		if err := w.folder(submodule.path); err != nil {
			return err
		}
		section := sectionOf[submodule.path]
		if declared[section+".url"] == "" || declared[section+".update"] == "none" {
			continue
		}
		tree, err := s.submoduleTree(ctx, parent, declared[section+".url"], submodule)
		if err == nil {
			err = w.copy(submodule.path, tree.Dir)
		}
		if err != nil {
			return fmt.Errorf("the submodule %q: %w", submodule.path, err)
		}
	}
	return context.Cause(ctx)
}

func (s *shared) submoduleTree(ctx context.Context, parent storedCommit, address string, submodule treeEntry) (Tree, error) {
	depth := parent.depth + 1
	address = relativeTo(parent.from.url, address)
	if onDisk := s.locals[repositoryKey(address)]; onDisk != nil {
		if !onDisk.isGit {
			return Tree{}, refused("--repo gives a plain folder for %s, and a submodule needs a commit", redact.Address(address))
		}
		return s.localCommit(ctx, onDisk, submodule.object, depth)
	}
	from, err := untrustedOrigin(address)
	// The user's checkout may hold the submodule already, whatever its URL.
	dir := filepath.Join(parent.repo.dir, filepath.FromSlash(submodule.path))
	if _, absent := os.Lstat(filepath.Join(dir, ".git")); absent == nil && !parent.repo.isScratch {
		return s.localCommit(ctx, &local{&checkout{repository: repository{dir: dir}}, remote{origin: from}}, submodule.object, depth)
	}
	if err != nil {
		return Tree{}, err
	}
	// Git scopes a checkout's token to its host, so the settings can follow a submodule there.
	if hostOf(address) == hostOf(parent.from.url) {
		from.settings = parent.from.settings
	}
	return s.remoteCommit(ctx, from, submodule.object, "", depth)
}

func hostOf(repoURL string) string {
	host, _, _ := strings.Cut(repositoryKey(repoURL), "/")
	return host
}

// relativeTo resolves a submodule's URL that starts with ./ or ../, as Git does.
func relativeTo(base, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	base = strings.TrimRight(base, "/")
	separator := "/"
	for {
		if rest, found := strings.CutPrefix(address, "./"); found {
			address = rest
			continue
		}
		rest, found := strings.CutPrefix(address, "../")
		end := strings.LastIndexAny(base, "/:")
		// It never climbs past the host, which would send the base's credentials elsewhere.
		if !found || end < 1 || base[end-1] == '/' {
			return base + separator + address
		}
		base, separator = base[:end], base[end:end+1]
		address = rest
	}
}
