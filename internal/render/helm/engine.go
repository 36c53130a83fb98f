package helm

import (
	"context"
	"maps"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"gitops-build/internal/manifest"
)

// rendered holds the text of each template, by its path.
type rendered map[string]string

// execute runs the templates on a copy of the values, which they may edit.
func (j *job) execute(c *helmchart.Chart, top chartutil.Values, seen *calls) (rendered, error) {
	top = maps.Clone(top)
	top["Values"] = chartutil.Values(manifest.Clone(valuesOf(top)))
	top["Release"] = maps.Clone(top["Release"].(map[string]any))
	files, err := engine.RenderWithClientProvider(c, top, noCluster{seen: seen})
	if err != nil {
		return nil, j.explainTemplate(err)
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, nil
}

func valuesOf(top chartutil.Values) manifest.Map { return top["Values"].(chartutil.Values) }

// calls tells which functions the templates have called.
type calls struct{ lookup, volatile bool }

// noCluster answers the lookup function as `helm template` does, and notes the call.
type noCluster struct {
	dynamic.NamespaceableResourceInterface
	seen *calls
}

func (n noCluster) GetClientFor(apiVersion, _ string) (dynamic.NamespaceableResourceInterface, bool, error) {
	if apiVersion == probeVersion {
		n.seen.volatile = true
	} else {
		n.seen.lookup = true
	}
	return n, false, nil
}

func (noCluster) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	return nil, apierrors.NewNotFound(schema.GroupResource{}, "")
}

func (noCluster) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, apierrors.NewNotFound(schema.GroupResource{}, "")
}
