package admission

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// usage is what an object takes from a quota, by the names that a quota uses.
type usage = corev1.ResourceList

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// usageOfPod returns what one Pod takes.
func usageOfPod(pod *corev1.Pod) usage {
	u := usage{corev1.ResourcePods: count(1), "count/pods": count(1)}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		u["requests."+name] = amount
		if !strings.Contains(string(name), "/") {
			u[name] = amount
		}
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		u["limits."+name] = amount
	}
	return u
}

// countedByName lists the resources that a quota also counts without the prefix count/.
var countedByName = map[string]bool{
	"configmaps": true, "secrets": true, "services": true, "replicationcontrollers": true, "resourcequotas": true,
}

// usageOfObject returns what an object takes by itself, without its Pods and claims.
func (c Cluster) usageOfObject(o *reconcile.Object) usage {
	if o.IsHook() || o.Key.IsCore("Pod") || o.Key.IsCore("PersistentVolumeClaim") {
		return nil
	}
	name := strings.TrimSuffix(c.ResourceOf(o.Key)+"."+o.Key.Group, ".")
	u := usage{corev1.ResourceName("count/" + name): count(1)}
	if countedByName[name] {
		u[corev1.ResourceName(name)] = count(1)
	}
	if !o.Key.IsCore("Service") {
		return u
	}
	if service, fits := o.Typed().(*corev1.Service); fits {
		spec := service.Spec
		if spec.Type == corev1.ServiceTypeLoadBalancer {
			u[corev1.ResourceServicesLoadBalancers] = count(1)
		}
		allocates := spec.AllocateLoadBalancerNodePorts == nil || *spec.AllocateLoadBalancerNodePorts
		if spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer && allocates {
			u[corev1.ResourceServicesNodePorts] = count(len(spec.Ports))
		}
	}
	return u
}

// claim is a PersistentVolumeClaim, or one that a StatefulSet makes.
type claim struct {
	of   *reconcile.Object
	spec corev1.PersistentVolumeClaimSpec
}

// mostReplicas bounds the work for a StatefulSet. What is left out only makes the usage lower.
const mostReplicas = 1000

func (c Cluster) claimsIn(namespace string) []claim {
	var claims []claim
	for _, o := range c.In(namespace) {
		if !o.Key.IsCore("PersistentVolumeClaim") {
			continue
		}
		if typed, fits := o.Typed().(*corev1.PersistentVolumeClaim); fits {
			claims = append(claims, claim{o, typed.Spec})
		}
	}
	for _, w := range c.runningIn(namespace) {
		if set, isSet := w.Typed().(*appsv1.StatefulSet); isSet {
			claims = append(claims, c.claimsOf(w, set)...)
		}
	}
	return claims
}

func (c Cluster) claimsOf(w reconcile.Workload, set *appsv1.StatefulSet) []claim {
	var claims []claim
	for _, template := range set.Spec.VolumeClaimTemplates {
		for i := range min(w.Replicas, mostReplicas) {
			name := fmt.Sprintf("%s-%s-%d", template.Name, set.Name, i)
			if c.Object(manifest.ID{Kind: "PersistentVolumeClaim", Namespace: w.Key.Namespace, Name: name}) == nil {
				claims = append(claims, claim{w.Object, template.Spec})
			}
		}
	}
	return claims
}

func (c claim) usage() usage {
	size := c.spec.Resources.Requests[corev1.ResourceStorage]
	u := usage{
		corev1.ResourcePersistentVolumeClaims: count(1), "count/persistentvolumeclaims": count(1),
		corev1.ResourceRequestsStorage: size,
	}
	if class := c.spec.StorageClassName; class != nil {
		prefix := corev1.ResourceName(*class + ".storageclass.storage.k8s.io/")
		u[prefix+corev1.ResourcePersistentVolumeClaims] = count(1)
		u[prefix+corev1.ResourceRequestsStorage] = size
	}
	return u
}
