package snapshot

import (
	"context"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
)

// maxAttempts bounds how often a list is started, in case its continue token expires every time.
const maxAttempts = 5

type answer interface {
	version.Info | unstructured.UnstructuredList | metav1.APIGroupList | metav1.APIResourceList
}

func decode[T answer](ctx context.Context, request *rest.Request, into *T) error {
	result := request.SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

func pathOf(version kschema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// list reads all pages, and returns what keep makes of each object. It starts again if the continue token expires.
func list[T any](
	ctx context.Context, request func() *rest.Request, pageSize int, keep func(unstructured.Unstructured) T, progress func(done, total int),
) ([]T, error) {
	var kept []T
	for token, attempt := "", 1; ; {
		var page unstructured.UnstructuredList
		err := decode(ctx, request().Param("limit", strconv.Itoa(pageSize)).Param("continue", token), &page)
		if (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) && token != "" && attempt < maxAttempts {
			kept, token = nil, ""
			attempt++
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			kept = append(kept, keep(item))
		}
		total := 0
		if remaining := page.GetRemainingItemCount(); remaining != nil {
			total = len(kept) + int(*remaining)
		}
		progress(len(kept), total)
		token = page.GetContinue()
		if token == "" {
			return kept, nil
		}
	}
}
