package initialize

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/command/initialize/jobs"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// The CI systems for which there is a job.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

const gitLabFile = ".gitlab-ci.yml"

// Write adds the config to a checkout, and the job for a CI system if one is named. It returns what it did, in lines for a person.
func Write(top string, found Found, ci, defaultBranch string) (lines []string, err error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	type file struct{ name, text, advice string }
	files := []file{{name: config.DefaultFile, text: found.Config()}}
	own, _ := root.ReadFile(gitLabFile)
	switch job := jobs.GitLab(); {
	case ci == GitHub:
		files = append(files, file{name: ".github/workflows/preadmit.yaml", text: jobs.GitHub(defaultBranch)})
	case ci == GitLab && (own == nil || string(own) == job):
		files = append(files, file{name: gitLabFile, text: job})
	case ci == GitLab:
		files = append(files, file{".gitlab/preadmit.yaml", job, "; list it under include in " + gitLabFile})
	}
	for _, f := range files {
		shown := paths.Display(filepath.Join(top, f.name))
		switch err := create(root, f.name, f.text); {
		case errors.Is(err, fs.ErrExist):
			lines = append(lines, "left "+shown+" as it is, since it exists")
		case err != nil:
			return lines, err
		default:
			lines = append(lines, "wrote "+shown+f.advice)
		}
	}
	return lines, nil
}

// create overwrites nothing, and leaves no part of a file.
func create(root *os.Root, name, text string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}
