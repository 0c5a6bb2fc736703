package kustomize

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

// SOPS encrypts values and leaves names and keys readable. So where a build is only judged, a ksops generator is replaced
// by kustomize's own SecretGenerator for each of its Secrets, with a stand-in for each value.

const (
	// ksopsStandIn stands among the called stand-ins, so that the build is never applied.
	ksopsStandIn = "ksops"

	behaviorAnnotation = "kustomize.config.k8s.io/behavior"
	hashAnnotation     = "kustomize.config.k8s.io/needs-hash"
)

func isKsops(config *yaml.RNode) bool {
	return config.GetKind() == "ksops" && strings.HasPrefix(config.GetApiVersion(), "viaduct.ai/")
}

// ksopsConfig is that of https://github.com/viaduct-ai/kustomize-sops.
type ksopsConfig struct {
	Files      []string `yaml:"files"`
	SecretFrom []struct {
		Metadata    yaml.ObjectMeta `yaml:"metadata"`
		Type        string          `yaml:"type"`
		Files       []string        `yaml:"files"`
		BinaryFiles []string        `yaml:"binaryFiles"`
		Envs        []string        `yaml:"envs"`
	} `yaml:"secretFrom"`
}

// encryptedSecret is what can be read of one.
type encryptedSecret struct {
	yaml.ResourceMeta `yaml:",inline"`
	Type              string            `yaml:"type"`
	Data              map[string]string `yaml:"data"`
	StringData        map[string]string `yaml:"stringData"`
}

// ksopsGenerators returns the configs that take the place of one that runs in dir. name is its file.
func (b *build) ksopsGenerators(dir, name string, node *yaml.RNode) (generators []*yaml.RNode, err error) {
	b.hasKsops = true
	var config ksopsConfig
	if err := node.YNode().Decode(&config); err != nil {
		return nil, paths.Errorf(name, "%s", redact.Parser(err))
	}
	var secrets []encryptedSecret
	for _, file := range config.Files {
		more, err := b.secretsIn(dir, name, file)
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, more...)
	}
	for _, from := range config.SecretFrom {
		secret := encryptedSecret{Type: from.Type}
		secret.ObjectMeta = from.Metadata
		if secret.Data, err = b.keysIn(dir, name, slices.Concat(from.Files, from.BinaryFiles), from.Envs); err != nil {
			return nil, err
		}
		secrets = append(secrets, secret)
	}
	for _, secret := range secrets {
		generator, err := secret.generator()
		if err != nil {
			return nil, err
		}
		generators = append(generators, generator)
	}
	return generators, nil
}

func (b *build) readEncrypted(dir, listedIn, file string) (string, error) {
	resolved, err := b.resolve(paths.From(dir, file))
	if err != nil {
		return "", err
	}
	if !paths.IsFile(resolved) {
		return "", paths.Errorf(listedIn, "ksops is to decrypt %q, which does not exist", file)
	}
	source, err := b.readChecked(resolved, false)
	return string(source.Data), err
}

// secretsIn leaves out any other object, and a Secret whose name is encrypted too. So it does with one that Argo CD itself reads.
func (b *build) secretsIn(dir, listedIn, file string) (secrets []encryptedSecret, err error) {
	text, err := b.readEncrypted(dir, listedIn, file)
	if err != nil {
		return nil, err
	}
	name := paths.Display(paths.From(dir, file))
	nodes, err := kio.FromBytes([]byte(text))
	if err != nil {
		return nil, paths.Errorf(name, "%s", redact.Parser(err))
	}
	for _, node := range nodes {
		var secret encryptedSecret
		isReadable := node.YNode().Decode(&secret) == nil && !strings.Contains(fmt.Sprint(secret.ObjectMeta, secret.Type), "ENC[")
		if isReadable && secret.Kind == "Secret" && secret.Labels["argocd.argoproj.io/secret-type"] == "" {
			secrets = append(secrets, secret)
		} else {
			b.notes = append(b.notes, finding.Note{Kind: finding.Incomplete, File: name, Message: "an encrypted object is left out"})
		}
	}
	return secrets, nil
}

// keysIn returns the encrypted text of each key that the files give. A file is PATH or KEY=PATH.
func (b *build) keysIn(dir, listedIn string, files, envs []string) (data map[string]string, err error) {
	data = map[string]string{}
	for _, entry := range files {
		key, file, hasKey := strings.Cut(entry, "=")
		if !hasKey {
			key, file = path.Base(entry), entry
		}
		if data[key], err = b.readEncrypted(dir, listedIn, file); err != nil {
			return nil, err
		}
	}
	for _, file := range envs {
		text, err := b.readEncrypted(dir, listedIn, file)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			if key, value, isPair := strings.Cut(line, "="); isPair && !strings.HasPrefix(key, "sops_") && !strings.HasPrefix(key, "#") {
				data[key] = value
			}
		}
	}
	return data, nil
}

func (s encryptedSecret) generator() (*yaml.RNode, error) {
	var config struct {
		yaml.ResourceMeta `yaml:",inline"`
		Type              string                 `yaml:"type,omitempty"`
		Behavior          string                 `yaml:"behavior,omitempty"`
		Literals          []string               `yaml:"literals"`
		Options           types.GeneratorOptions `yaml:"options"`
	}
	config.APIVersion, config.Kind, config.Name, config.Namespace = "builtin", "SecretGenerator", s.Name, s.Namespace
	config.Type, config.Behavior = s.Type, s.Annotations[behaviorAnnotation]
	config.Options = types.GeneratorOptions{
		Labels: s.Labels, Annotations: s.Annotations, DisableNameSuffixHash: s.Annotations[hashAnnotation] != "true",
	}
	delete(config.Options.Annotations, behaviorAnnotation)
	delete(config.Options.Annotations, hashAnnotation)
	values := map[string]string{}
	maps.Copy(values, s.Data)
	maps.Copy(values, s.StringData)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// It changes with the value, and is JSON, as a registry's login must be.
		digest := sha256.Sum256([]byte(values[key]))
		config.Literals = append(config.Literals, fmt.Sprintf(`%s={"encrypted":"%x"}`, key, digest[:12]))
	}
	text, err := yaml.Marshal(config)
	if err != nil {
		return nil, err
	}
	return yaml.Parse(string(text))
}
