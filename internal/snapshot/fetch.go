// Package snapshot saves a cluster's version and CRDs for use offline.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/schema"
)

// pageSize is small because one CRD may run to megabytes.
const pageSize = 20

// Snapshot is what was read from a cluster.
type Snapshot struct {
	schema.SnapshotHeader
	// CRDs holds each definition's YAML by its name.
	CRDs map[string][]byte
}

// Fetch reads a cluster. It calls progress after each page, with a total of 0 where the server gives none.
func Fetch(ctx context.Context, cluster *rest.Config, progress func(done, total int)) (*Snapshot, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS, cluster.WarningHandler = -1, rest.NoWarnings{}
	discoverer, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return nil, err
	}
	client := discoverer.RESTClient()
	s := &Snapshot{CRDs: map[string][]byte{}}
	if s.KubeVersion, err = fetchVersion(ctx, client); err != nil {
		return nil, fmt.Errorf("reading the version of %s: %w", cluster.Host, err)
	}
	for token, first := "", true; first || token != ""; first = false {
		var page unstructured.UnstructuredList
		request := client.Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").
			Param("limit", strconv.Itoa(pageSize)).Param("continue", token)
		if err := decode(ctx, request, &page); err != nil {
			return nil, fmt.Errorf("listing the CRDs of %s: %w", cluster.Host, err)
		}
		for _, crd := range page.Items {
			// The name becomes a file's.
			if len(validation.IsDNS1123Subdomain(crd.GetName())) > 0 {
				return nil, fmt.Errorf("%s lists a CRD with the impossible name %q", cluster.Host, crd.GetName())
			}
			s.CRDs[crd.GetName()] = manifest.YAML(essentials(crd))
		}
		total := 0
		if remaining := page.GetRemainingItemCount(); remaining != nil {
			total = len(s.CRDs) + int(*remaining)
		}
		progress(len(s.CRDs), total)
		token = page.GetContinue()
	}
	return s, nil
}

func decode[T version.Info | unstructured.UnstructuredList](ctx context.Context, request *rest.Request, into *T) error {
	result := request.SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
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

// essentials leaves out whatever changes without the schema changing, such as status and a webhook's certificate.
func essentials(crd unstructured.Unstructured) map[string]any {
	spec := manifest.Field{Value: crd.Object}.Get("spec")
	delete(spec.Map(), "conversion")
	for _, version := range spec.Get("versions").Items() {
		delete(version.Map(), "additionalPrinterColumns")
		if root := version.Get("schema", "openAPIV3Schema"); root.IsSet() {
			version.Get("schema").Map()["openAPIV3Schema"] = schema.WithoutDescriptions(root.Value)
		}
	}
	return map[string]any{
		"apiVersion": schema.CRDKind.GroupVersion().String(),
		"kind":       schema.CRDKind.Kind,
		"metadata":   map[string]any{"name": crd.GetName()},
		"spec":       spec.Value,
	}
}
