package apiserver

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/deprecation"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Warning is what the server says to the client about an object that it admits.
type Warning struct {
	Path    manifest.Path
	Message string
}

// maxWarnings bounds the records of one object, as the server bounds its headers.
const maxWarnings = 100

func warningsOnCreate(ctx context.Context, strategy rest.RESTCreateStrategy, object runtime.Object) []string {
	texts := strategy.WarningsOnCreate(ctx, object)
	secret, isSecret := object.(*core.Secret)
	if !isSecret || len(texts) == 0 {
		return texts
	}
	// The parsers' complaints quote from the values, so none of the server's text is kept.
	if secret.Type == core.SecretTypeTLS {
		return []string{"tls.crt and tls.key are not a certificate and its private key in PEM"}
	}
	return []string{"the API server warns of this Secret, in words that may quote it"}
}

var leadingField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^([a-z]\w*(?:\.\w+|\[[^\]]*\])*): (.*)$`)
})

// placed moves the field with which a warning starts into its path.
func placed(texts []string, object map[string]any) []Warning {
	var warnings []Warning
	for _, text := range texts {
		warning := Warning{Message: text}
		if match := leadingField().FindStringSubmatch(text); match != nil {
			if path := manifest.ParsePath(match[1], object); object[path[0].Key] != nil {
				warning = Warning{path, match[2]}
			}
		}
		warnings = append(warnings, warning)
	}
	slices.SortFunc(warnings, func(a, b Warning) int {
		return cmp.Or(schema.ComparePaths(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	warnings = slices.CompactFunc(warnings, func(a, b Warning) bool { return a.Message == b.Message && slices.Equal(a.Path, b.Path) })
	return warnings[:min(len(warnings), maxWarnings)]
}

// deprecationOf returns the server's warning for a built-in kind, if every release that the cluster may be gives it.
func (s *Server) deprecationOf(kind kschema.GroupVersionKind) string {
	object, err := schemeOf(kind.Group).New(kind)
	if oldest, _ := s.Releases(); err != nil || !deprecation.IsDeprecated(object, 1, int(oldest)) {
		return ""
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	return deprecation.WarningMessage(object)
}
