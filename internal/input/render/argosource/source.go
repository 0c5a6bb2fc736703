// Package argosource has the types of an Argo CD Application's source, and turns a source into the options of the renderers.
//
// [Folder.MergeFiles] applies the folder's .argocd-source files to a source, and [Folder.Translate] fills in its build variables
// and locates its paths. Where the options come from flags or a plugin's parameters, [Blocks] ranks the files against those.
package argosource

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
)

// Source is an Argo CD Application's spec.source, or an entry of its spec.sources.
type Source struct {
	RepoURL        string           `json:"repoURL"`
	Path           string           `json:"path,omitempty"`
	TargetRevision string           `json:"targetRevision,omitempty"`
	TagPrefix      string           `json:"tagPrefix,omitempty"`
	Chart          string           `json:"chart,omitempty"`
	Ref            string           `json:"ref,omitempty"`
	Name           string           `json:"name,omitempty"`
	Helm           *HelmSource      `json:"helm,omitempty"`
	Kustomize      *KustomizeSource `json:"kustomize,omitempty"`
	Directory      *DirectorySource `json:"directory,omitempty"`
	Plugin         *PluginSource    `json:"plugin,omitempty"`
}

// HelmSource is a source's helm block.
type HelmSource struct {
	ReleaseName             string              `json:"releaseName,omitempty"`
	Namespace               string              `json:"namespace,omitempty"`
	KubeVersion             string              `json:"kubeVersion,omitempty"`
	APIVersions             []string            `json:"apiVersions,omitempty"`
	ValueFiles              []string            `json:"valueFiles,omitempty"`
	IgnoreMissingValueFiles bool                `json:"ignoreMissingValueFiles,omitempty"`
	Values                  string              `json:"values,omitempty"`
	ValuesObject            *json.RawMessage    `json:"valuesObject,omitempty"`
	Parameters              []HelmParameter     `json:"parameters,omitempty"`
	FileParameters          []HelmFileParameter `json:"fileParameters,omitempty"`
	SkipCRDs                bool                `json:"skipCrds,omitempty"`
	SkipTests               bool                `json:"skipTests,omitempty"`
	SkipSchemaValidation    bool                `json:"skipSchemaValidation,omitempty"`
	// Version and PassCredentials have no effect, except that they make the source a chart.
	Version         string `json:"version,omitempty"`
	PassCredentials bool   `json:"passCredentials,omitempty"`
}

// HelmParameter sets one value.
type HelmParameter struct {
	Name        string `json:"name,omitempty"`
	Value       string `json:"value,omitempty"`
	ForceString bool   `json:"forceString,omitempty"`
}

// HelmFileParameter sets one value to the text of a file.
type HelmFileParameter struct {
	Name string `json:"name,omitempty"`
	Path string `json:"path,omitempty"`
}

// KustomizeSource is a source's kustomize block.
type KustomizeSource struct {
	NamePrefix                string            `json:"namePrefix,omitempty"`
	NameSuffix                string            `json:"nameSuffix,omitempty"`
	Namespace                 string            `json:"namespace,omitempty"`
	KubeVersion               string            `json:"kubeVersion,omitempty"`
	APIVersions               []string          `json:"apiVersions,omitempty"`
	Images                    []string          `json:"images,omitempty"`
	Replicas                  []Replicas        `json:"replicas,omitempty"`
	Patches                   []types.Patch     `json:"patches,omitempty"`
	Components                []string          `json:"components,omitempty"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents,omitempty"`
	CommonLabels              map[string]string `json:"commonLabels,omitempty"`
	ForceCommonLabels         bool              `json:"forceCommonLabels,omitempty"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates,omitempty"`
	CommonAnnotations         map[string]string `json:"commonAnnotations,omitempty"`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst,omitempty"`
	// Version has no effect, except that it makes the source a kustomization.
	Version string `json:"version,omitempty"`
}

// Replicas sets the replica count of the workloads with a name.
type Replicas struct {
	Name  string             `json:"name"`
	Count intstr.IntOrString `json:"count"`
}

// DirectorySource is a source's directory block.
type DirectorySource struct {
	Recurse                bool          `json:"recurse,omitempty"`
	Include                string        `json:"include,omitempty"`
	Exclude                string        `json:"exclude,omitempty"`
	DisableExtensionFilter bool          `json:"disableExtensionFilter,omitempty"`
	Jsonnet                JsonnetSource `json:"jsonnet,omitzero"`
}

// JsonnetSource is a directory block's jsonnet block.
type JsonnetSource struct {
	ExtVars []jsonnet.Variable `json:"extVars,omitempty"`
	TLAs    []jsonnet.Variable `json:"tlas,omitempty"`
	Libs    []string           `json:"libs,omitempty"`
}

// PluginSource is a source's plugin block.
type PluginSource struct {
	Name       string            `json:"name,omitempty"`
	Env        []PluginVariable  `json:"env,omitempty"`
	Parameters []PluginParameter `json:"parameters,omitempty"`
}

// PluginVariable reaches the plugin as ARGOCD_ENV_ and its name.
type PluginVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PluginParameter is an entry of ARGOCD_APP_PARAMETERS. Its fields are in the order that they have there.
type PluginParameter struct {
	Array  []string          `json:"array,omitzero"`
	Map    map[string]string `json:"map,omitzero"`
	Name   string            `json:"name"`
	String *string           `json:"string,omitempty"`
}

// withoutEmptyBlocks drops the blocks that Argo CD takes for absent, so that they select no kind.
func (s Source) withoutEmptyBlocks() Source {
	if s.Helm != nil && isEmpty(reflect.ValueOf(*s.Helm)) {
		s.Helm = nil
	}
	if s.Directory != nil && isEmpty(reflect.ValueOf(*s.Directory)) {
		s.Directory = nil
	}
	if s.Kustomize != nil {
		// These switches mean nothing without labels or annotations.
		k := *s.Kustomize
		k.ForceCommonLabels, k.LabelWithoutSelector, k.LabelIncludeTemplates = false, false, false
		k.ForceCommonAnnotations, k.CommonAnnotationsEnvsubst = false, false
		if isEmpty(reflect.ValueOf(k)) {
			s.Kustomize = nil
		}
	}
	return s
}

// isEmpty is IsZero, except that it takes an empty list or map for none.
func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	case reflect.Struct:
		for i := range value.NumField() {
			if !isEmpty(value.Field(i)) {
				return false
			}
		}
		return true
	}
	return value.IsZero()
}
