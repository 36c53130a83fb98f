package validate

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A CronJob's time zone must not depend on the machine.

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

func workloadRules() []rule {
	return []rule{
		on(func(a at, s *appsv1.DeploymentSpec) {
			checkController(a, s.Replicas, s.Selector, &s.Template, nil)
			atLeast(a, "minReadySeconds", &s.MinReadySeconds, 0)
			atLeast(a, "revisionHistoryLimit", s.RevisionHistoryLimit, 0)
			a.refuse(ptr.Deref(s.ProgressDeadlineSeconds, 600) <= s.MinReadySeconds, "progressDeadlineSeconds", "must be more than minReadySeconds")
			oneOf(a, "strategy.type", s.Strategy.Type, "RollingUpdate", "Recreate")
			a.refuse(s.Strategy.Type == "Recreate" && s.Strategy.RollingUpdate != nil, "strategy.rollingUpdate", "cannot be used with the type Recreate")
		}),
		on(func(a at, u *appsv1.RollingUpdateDeployment) {
			noneUnavailable, noSurge := a.countOrPercent("maxUnavailable", u.MaxUnavailable, false), a.countOrPercent("maxSurge", u.MaxSurge, true)
			a.refuse(noneUnavailable && noSurge, "maxUnavailable", "cannot be 0 if maxSurge is 0")
		}),
		on(func(a at, s *appsv1.StatefulSetSpec) {
			var claims []string
			for _, claim := range s.VolumeClaimTemplates {
				claims = append(claims, claim.Name)
			}
			checkController(a, s.Replicas, s.Selector, &s.Template, claims)
			a.form("serviceName", s.ServiceName, dnsLabel)
			oneOf(a, "podManagementPolicy", s.PodManagementPolicy, "OrderedReady", "Parallel")
			oneOf(a, "updateStrategy.type", s.UpdateStrategy.Type, "RollingUpdate", "OnDelete", "Recreate")
			a.refuse(s.UpdateStrategy.Type == "OnDelete" && s.UpdateStrategy.RollingUpdate != nil, "updateStrategy.rollingUpdate", "cannot be used with the type OnDelete")
		}),
		on(func(a at, p *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy) {
			oneOf(a, "whenDeleted", p.WhenDeleted, "Retain", "Delete")
			oneOf(a, "whenScaled", p.WhenScaled, "Retain", "Delete")
		}),
		on(func(a at, s *appsv1.DaemonSetSpec) {
			checkController(a, nil, s.Selector, &s.Template, nil)
			oneOf(a, "updateStrategy.type", s.UpdateStrategy.Type, "RollingUpdate", "OnDelete")
			if u, a := s.UpdateStrategy.RollingUpdate, a.in("updateStrategy.rollingUpdate"); u != nil && s.UpdateStrategy.Type != "OnDelete" {
				noneUnavailable := a.countOrPercent("maxUnavailable", u.MaxUnavailable, false)
				noSurge := a.countOrPercent("maxSurge", u.MaxSurge, false) || u.MaxSurge == nil
				a.conflict(noneUnavailable == noSurge, "maxUnavailable", "or maxSurge must be 0, and not both")
			}
		}),
		on(func(a at, s *appsv1.ReplicaSetSpec) { checkController(a, s.Replicas, s.Selector, &s.Template, nil) }),
		on(func(a at, j *batchv1.Job) {
			a.refuse(len(j.Name) > 63 && !ptr.Deref(j.Spec.ManualSelector, false), "metadata.name", "must have at most 63 characters, since it becomes a label")
			// Without either field, both are 1.
			a.conflict(isIndexed(&j.Spec) && j.Spec.Completions == nil && j.Spec.Parallelism != nil, "spec.completions",
				"is required in an Indexed Job")
		}),
		on(checkJobSpec),
		on(func(a at, r *batchv1.PodFailurePolicyRule) {
			requiredOneOf(a, "action", r.Action, "FailJob", "FailIndex", "Ignore", "Count")
			a.exactlyOne("onExitCodes and onPodConditions", r.OnExitCodes != nil, len(r.OnPodConditions) > 0)
		}),
		on(func(a at, c *batchv1.PodFailurePolicyOnExitCodesRequirement) {
			requiredOneOf(a, "operator", c.Operator, "In", "NotIn")
			a.require(len(c.Values) > 0, "values")
			a.conflict(!slices.IsSorted(c.Values), "values", "must be in ascending order")
		}),
		on(func(a at, j *batchv1.CronJob) {
			a.refuse(len(j.Name) > 52, "metadata.name", "must have at most 52 characters")
		}),
		on(func(a at, s *batchv1.CronJobSpec) {
			a.named("schedule", s.Schedule, cronSchedule)
			a.conflict(isIndexed(&s.JobTemplate.Spec) && s.JobTemplate.Spec.Completions == nil,
				"jobTemplate.spec.completions", "is required in an Indexed Job")
			oneOf(a, "concurrencyPolicy", s.ConcurrencyPolicy, "Allow", "Forbid", "Replace")
			atLeast(a, "startingDeadlineSeconds", s.StartingDeadlineSeconds, 0)
			atLeast(a, "successfulJobsHistoryLimit", s.SuccessfulJobsHistoryLimit, 0)
			atLeast(a, "failedJobsHistoryLimit", s.FailedJobsHistoryLimit, 0)
			if s.TimeZone != nil {
				a.named("timeZone", *s.TimeZone, timeZone)
			}
		}),
	}
}

// checkController checks what the kinds that keep Pods running have in common.
func checkController(a at, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, claims []string) {
	atLeast(a, "replicas", replicas, 0)
	isGiven := selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
	a.require(isGiven, "selector")
	if parsed, err := metav1.LabelSelectorAsSelector(selector); isGiven && err == nil {
		a.conflict(!parsed.Matches(labels.Set(template.Labels)), "template.metadata.labels", "does not match the selector")
	}
	oneOf(a, "template.spec.restartPolicy", template.Spec.RestartPolicy, "Always")
	a.refuse(template.Spec.ActiveDeadlineSeconds != nil, "template.spec.activeDeadlineSeconds", "cannot be set in this kind")
	checkMounts(a.in("template.spec"), &template.Spec, claims)
}

func checkJobSpec(a at, s *batchv1.JobSpec) {
	requiredOneOf(a, "template.spec.restartPolicy", s.Template.Spec.RestartPolicy, "OnFailure", "Never")
	checkMounts(a.in("template.spec"), &s.Template.Spec, nil)
	atLeast(a, "parallelism", s.Parallelism, 0)
	atLeast(a, "completions", s.Completions, 0)
	atLeast(a, "backoffLimit", s.BackoffLimit, 0)
	atLeast(a, "activeDeadlineSeconds", s.ActiveDeadlineSeconds, 0)
	atLeast(a, "ttlSecondsAfterFinished", s.TTLSecondsAfterFinished, 0)
	oneOf(a, "completionMode", ptr.Deref(s.CompletionMode, ""), "NonIndexed", "Indexed")
	a.refuse(s.Selector != nil && len(s.Selector.MatchLabels) > 0 && !ptr.Deref(s.ManualSelector, false), "selector", "needs manualSelector: true")
	a.refuse(s.PodFailurePolicy != nil && s.Template.Spec.RestartPolicy == "OnFailure", "podFailurePolicy", "needs the restartPolicy Never")
	const needsIndexes = "needs the completionMode Indexed"
	a.conflict(s.BackoffLimitPerIndex != nil && !isIndexed(s), "backoffLimitPerIndex", needsIndexes)
	a.conflict(s.SuccessPolicy != nil && !isIndexed(s), "successPolicy", needsIndexes)
	a.conflict(s.MaxFailedIndexes != nil && s.BackoffLimitPerIndex == nil, "maxFailedIndexes",
		"needs backoffLimitPerIndex")
	oneOf(a, "podReplacementPolicy", ptr.Deref(s.PodReplacementPolicy, ""), "TerminatingOrFailed", "Failed")
}

func isIndexed(s *batchv1.JobSpec) bool {
	return ptr.Deref(s.CompletionMode, "") == batchv1.IndexedCompletion
}

func cronSchedule(schedule string) []string {
	if strings.Contains(schedule, "TZ") {
		return []string{"a time zone belongs in timeZone"}
	}
	if _, err := cron.ParseStandard(schedule); err != nil {
		return []string{err.Error()}
	}
	return nil
}

func timeZone(name string) []string {
	if _, err := time.LoadLocation(name); err != nil || strings.EqualFold(name, "Local") {
		return []string{"it must name a time zone, such as Europe/Lisbon"}
	}
	return nil
}
