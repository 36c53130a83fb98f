//go:build conformance

package conformance

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"gitops-build/internal/manifest"
)

// controlPlane is an API server, with the little that its missing controllers must do for it to judge a change.
type controlPlane struct {
	apiServer
	typed  *kubernetes.Clientset
	served map[schema.GroupVersionKind]metav1.APIResource
}

// cacheDelay is how long the caches of the admission plugins get to see a change.
const cacheDelay = 250 * time.Millisecond

func startControlPlane(t *testing.T, shared manifest.Set) controlPlane {
	t.Helper()
	server := connect(t, startAPIServer(t, "kube-apiserver"))
	server.install(t, shared)
	c := controlPlane{server, kubernetes.NewForConfigOrDie(server.config), server.resources(t)}
	roles := c.typed.RbacV1().ClusterRoles()
	var rules []rbacv1.PolicyRule
	for _, name := range []string{"view", "edit", "admin"} {
		part, err := roles.Get(t.Context(), "system:aggregate-to-"+name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		rules = append(rules, part.Rules...)
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
		if _, err := roles.Update(t.Context(), role, metav1.UpdateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// reconcile applies an object as Flux would, and then does what its controller would.
func (c controlPlane) reconcile(ctx context.Context, p *pair, object manifest.Map) error {
	actor := c.apiServer
	if p.hasTenant {
		actor.config = rest.CopyConfig(c.config)
		actor.config.Impersonate.UserName = "system:serviceaccount:" + p.name + ":tenant"
		actor.client = dynamic.NewForConfigOrDie(actor.config)
	}
	deployments := c.typed.AppsV1().Deployments(p.name)
	old, oldErr := deployments.Get(ctx, p.name, metav1.GetOptions{})
	if err := actor.apply(ctx, c.served, object); err != nil {
		return err
	}
	switch manifest.IDOf(object).Kind {
	case "PersistentVolumeClaim":
		return c.bind(ctx, p.name)
	case "CustomResourceDefinition":
		// Its names may change until it is established.
		time.Sleep(cacheDelay)
	case "Deployment":
		now, err := deployments.Get(ctx, p.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if apierrors.IsNotFound(oldErr) {
			old = now
		}
		return c.rollOut(ctx, old, now)
	case "StatefulSet", "DaemonSet", "Job":
		if manifest.Get(object, "spec", "suspend") == true {
			return nil
		}
		return c.tryPod(ctx, p.name, manifest.GetMap(object, "spec", "template"))
	case "CronJob":
		return c.tryPod(ctx, p.name, manifest.GetMap(object, "spec", "jobTemplate", "spec", "template"))
	}
	return nil
}

func (c controlPlane) bind(ctx context.Context, name string) error {
	claims := c.typed.CoreV1().PersistentVolumeClaims(name)
	claim, err := claims.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests}
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func (c controlPlane) tryPod(ctx context.Context, namespace string, template manifest.Map) error {
	pod := manifest.Map{"apiVersion": "v1", "kind": "Pod", "spec": template["spec"]}
	pod["metadata"] = manifest.Map{"name": "trial", "namespace": namespace}
	return c.apply(ctx, c.served, pod, metav1.DryRunAll)
}

func podsOf(d *appsv1.Deployment, count int32) []corev1.PodSpec {
	var pods []corev1.PodSpec
	for range count {
		pods = append(pods, d.Spec.Template.Spec)
	}
	return pods
}

// rollOut runs the Pods of each step of a rollout. One that may stop a Pod first needs no more than its last step.
func (c controlPlane) rollOut(ctx context.Context, old, now *appsv1.Deployment) error {
	replicas := *now.Spec.Replicas
	rolling := now.Spec.Strategy.RollingUpdate
	if rolling != nil && !reflect.DeepEqual(old.Spec.Template, now.Spec.Template) {
		unavailable, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(replicas), false)
		for left := min(replicas, *old.Spec.Replicas); err == nil && unavailable == 0 && left > 0; left-- {
			err = c.runPods(ctx, now.Namespace, append(podsOf(old, left), podsOf(now, replicas-left+1)...))
		}
		if err != nil {
			return err
		}
	}
	return c.runPods(ctx, now.Namespace, podsOf(now, replicas))
}

// runPods creates Pods as if they were the only ones in their namespace.
func (c controlPlane) runPods(ctx context.Context, namespace string, specs []corev1.PodSpec) error {
	if err := c.resetQuotas(ctx, namespace); err != nil {
		return err
	}
	for _, spec := range specs {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-"}, Spec: spec}
		if _, err := c.typed.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("its Pod: %w", err)
		}
	}
	return nil
}

// resetQuotas puts each quota of a namespace in force, with nothing used. The API server then does the counting.
func (c controlPlane) resetQuotas(ctx context.Context, namespace string) error {
	quotas := c.typed.CoreV1().ResourceQuotas(namespace)
	list, err := quotas.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, quota := range list.Items {
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{}}
		for name := range quota.Spec.Hard {
			quota.Status.Used[name] = resource.Quantity{}
		}
		if _, err := quotas.UpdateStatus(ctx, &quota, metav1.UpdateOptions{}); err != nil {
			return err
		}
		time.Sleep(cacheDelay)
	}
	return nil
}
