// Package snapshot saves a cluster's version, APIs, CRDs and admission objects for use offline. Package state reads them back.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// crdPageSize is small because one CRD may run to megabytes.
const crdPageSize = 20

// Snapshot is what was read from a cluster.
type Snapshot struct {
	state.SnapshotHeader
	// CRDs has each definition's YAML by its name.
	CRDs map[string][]byte
	// AdmissionObjects has the YAML of what admission reads, by kind, and ObjectCount is the number of objects in it.
	AdmissionObjects map[string][]byte
	ObjectCount      int
	// NotSaved says what is missing, and why.
	NotSaved []string
}

// Fetch reads a cluster. It calls progress after each page of CRDs, with a total of 0 where the server gives none.
func Fetch(ctx context.Context, cluster *rest.Config, progress func(done, total int)) (*Snapshot, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1
	cluster.WarningHandler = rest.NoWarnings{}
	discoverer, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return nil, err
	}
	client := discoverer.RESTClient()
	s := &Snapshot{CRDs: map[string][]byte{}, AdmissionObjects: map[string][]byte{}}
	if s.KubeVersion, err = fetchVersion(ctx, client); err != nil {
		return nil, fmt.Errorf("reading the version of %s: %w", cluster.Host, err)
	}
	if err := s.fetchCRDs(ctx, client, progress); err != nil {
		return nil, fmt.Errorf("listing the CRDs of %s: %w", cluster.Host, err)
	}
	served, err := s.discover(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("reading the APIs of %s: %w", cluster.Host, err)
	}
	objects := admissionReader{s, client, served, map[kschema.GroupKind][]*unstructured.Unstructured{}}
	if err := objects.read(ctx); err != nil {
		return nil, fmt.Errorf("reading from %s: %w", cluster.Host, err)
	}
	// The names become file names.
	for name := range s.AdmissionObjects {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%s serves a kind with the impossible name %q", cluster.Host, name)
		}
	}
	return s, nil
}

func (s *Snapshot) fetchCRDs(ctx context.Context, client rest.Interface, progress func(done, total int)) error {
	type file struct {
		name string
		text []byte
	}
	request := func() *rest.Request {
		return client.Get().AbsPath(pathOf(schema.CRDKind.GroupVersion()), "customresourcedefinitions")
	}
	toFile := func(crd unstructured.Unstructured) file { return file{crd.GetName(), manifest.YAML(essentials(crd))} }
	files, err := list(ctx, request, crdPageSize, toFile, progress)
	for _, crd := range files {
		if len(validation.IsDNS1123Subdomain(crd.name)) > 0 {
			return fmt.Errorf("one has the impossible name %q", crd.name)
		}
		s.CRDs[crd.name] = crd.text
	}
	s.CompleteKinds = append(s.CompleteKinds, schema.CRDKind.GroupKind())
	return err
}

func fetchVersion(ctx context.Context, client rest.Interface) (string, error) {
	var info version.Info
	if err := decode(ctx, client.Get().AbsPath("/version"), &info); err != nil {
		return "", err
	}
	// A server that emulates an older release serves that release's API.
	if info.EmulationMinor != "" && info.EmulationMinor != strings.TrimSuffix(info.Minor, "+") {
		info.GitVersion = "v" + info.EmulationMajor + "." + info.EmulationMinor
	}
	if info.GitVersion == "" {
		return "", errors.New("the answer names no version")
	}
	return info.GitVersion, config.Config{KubeVersion: info.GitVersion}.Validate()
}
