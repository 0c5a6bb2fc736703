package input

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Settings returns the settings as far as they are known before the source is rendered.
func (s *Source) Settings() config.Config { return s.Defaults.Merge(s.Overrides) }

// AddOwnConfig adds the .preadmit.yaml of the source's folder, unless that is the working directory's, which is among the Defaults.
func (s *Source) AddOwnConfig() error {
	if paths.IsWorkingDirectory(s.Dir()) {
		return nil
	}
	return s.AddConfigOf(s.Dir())
}

// addTransformers adds the settings that a kustomization lists as transformers.
func (s *Source) addTransformers(transformers []kustomize.Transformer) error {
	var disabled []string
	for _, transformer := range transformers {
		own, err := transformerSettings(transformer)
		if err != nil {
			return err
		}
		// All apply to the whole build, so a rule that one of them turns off must stay off.
		disabled = append(disabled, own.Disable...)
		own.Disable = disabled
		if err := s.addConfig(own); err != nil {
			return err
		}
	}
	return nil
}

// addFunctionConfig gives a ResourceList the settings that the filter would.
func (s *Source) addFunctionConfig(source manifest.Source) error {
	text, _ := source.Text() // The pipeline reports bytes that are not text.
	if !bytes.Contains(text, []byte("functionConfig")) {
		return nil
	}
	stream, err := manifest.Open(source)
	if err != nil || stream.ResourceList() == nil {
		return err
	}
	own, err := config.FromObject(stream.ResourceList(), manifest.Keys("functionConfig"))
	if err != nil {
		return err
	}
	return s.addConfig(own)
}

// AddConfigOf adds the .preadmit.yaml of dir, if that is a folder and has one.
func (s *Source) AddConfigOf(dir string) error {
	if !paths.IsDir(dir) {
		return nil
	}
	file := filepath.Join(dir, config.DefaultFile)
	if _, err := s.Options.Root.Resolve(file); err != nil {
		return err
	}
	own, err := config.LoadIfPresent(file)
	if err != nil {
		return err
	}
	return s.addConfig(own)
}

// addConfig adds settings that come from the source's author.
func (s *Source) addConfig(own config.Config) error {
	if s.Options.Root != "" {
		own.MaxSize = min(own.MaxSize, s.Defaults.SizeLimit())
		if err := confinePaths(s.Options.Root, own); err != nil {
			return err
		}
	}
	s.Defaults = s.Defaults.Merge(own)
	return nil
}

// ConfineOverrides refuses a path among the overrides that leads outside the repository.
func (s *Source) ConfineOverrides() error { return confinePaths(s.Options.Root, s.Overrides) }

// confinePaths also cleans the paths, so that "link/.." means to the reader what it meant to the check.
func confinePaths(root paths.Root, settings config.Config) error {
	for key, list := range settings.PathLists() {
		for i, path := range list {
			if strings.Contains(path, ":/") {
				return fmt.Errorf("%s: a URL is not allowed; name files of the repository", key)
			}
			list[i] = filepath.Clean(path)
			if err := root.CheckTree(list[i]); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return nil
}

func transformerSettings(transformer kustomize.Transformer) (config.Config, error) {
	object, err := manifest.ReadMap(transformer.Config)
	if err != nil {
		return config.Config{}, err
	}
	settings, err := config.FromObject(object, nil)
	settings.StartPathsAt(transformer.Dir)
	return settings, err
}
