package keda

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var triggers = &rule.Rule{
	ID:      "keda/triggers",
	Summary: "A trigger must be one that KEDA can build a scaler from.",
	Reason: "KEDA refuses an empty list, a repeated name, and useCachedMetrics on cpu, memory or cron. Others are admitted and scale " +
		"nothing: a misspelled type, a cron trigger with a missing or invalid field, and a cpu or memory trigger without a metricType and a " +
		"value to match. Version 2.18 removed metadata.type from those two. A prometheus trigger needs a query and an address. " +
		"The metadata of other types is not checked.",
	Upstream: upstream,
	Link:     source + "pkg/scaling/scalers_builder.go",
	WayOut:   "Correct the trigger.",
	Phase:    rule.Judge,
	Kinds:    triggerKinds,
	Run:      checkTriggers,
}

const noScaler = ", so KEDA cannot build this scaler"

var scalerTypes = strings.Fields(`
	activemq apache-kafka arangodb artemis-queue aws-cloudwatch aws-dynamodb aws-dynamodb-streams aws-kinesis-stream aws-sqs-queue
	azure-app-insights azure-blob azure-data-explorer azure-eventhub azure-log-analytics azure-monitor azure-pipelines azure-queue
	azure-servicebus beanstalkd cassandra couchdb cpu cron datadog dynatrace elastic-forecast elasticsearch etcd external external-push
	forgejo-runner gcp-cloudtasks gcp-pubsub gcp-stackdriver gcp-storage github-runner graphite huawei-cloudeye ibmmq influxdb kafka
	kubernetes-resource kubernetes-workload liiklus loki memory metrics-api mongodb mssql mysql nats-jetstream new-relic nsq opensearch
	openstack-metric openstack-swift postgresql predictkube prometheus pulsar rabbitmq redis redis-cluster redis-cluster-streams
	redis-sentinel redis-sentinel-streams redis-streams selenium-grid solace-direct-messaging solace-event-queue solarwinds solr splunk
	splunk-observability sumologic temporal`)

var metadataConditions = checks.Conditions{Outcome: checks.Warns("KEDA cannot build this scaler"), Rows: []checks.Condition{
	{At: "triggers[]", If: "type=prometheus", Needs: "metadata.query"},
	{At: "triggers[]", If: "type=prometheus !authenticationRef", Needs: "metadata.serverAddress"},
}}

func checkTriggers(pass *rule.Pass) {
	webhook := webhookOf(pass)
	list := pass.Get("spec", "triggers")
	if list.IsBlankList() {
		webhook.MayRefuse(list, "there are no triggers")
	}
	for _, repeat := range checks.Duplicates(pass.Get("spec").Select("triggers[].name")) {
		webhook.Refuses(repeat, "two triggers are named %q", repeat.Text())
	}
	metadataConditions.Run(pass)
	for _, trigger := range list.Items() {
		kind := trigger.Get("type")
		if cached := trigger.Get("useCachedMetrics"); cached.IsTrue() && (isResource(trigger) || kind.Text() == "cron") {
			webhook.Refuses(cached, "a %s trigger has useCachedMetrics", kind.Text())
		}
		switch {
		case isResource(trigger):
			checkResourceTrigger(pass, trigger)
		case kind.Text() == "cron":
			checkCronTrigger(pass, trigger.Get("metadata"))
		case !slices.Contains(scalerTypes, kind.Text()):
			// Only a typo is reported, since any other type may have come with a later release.
			if i := slices.IndexFunc(scalerTypes, func(valid string) bool { return inventory.IsTypo(kind.Text(), valid) }); i >= 0 {
				checks.Report(pass, kind, rule.Warning("there is no trigger type %q"+noScaler+"; did you mean %q?", kind.Text(), scalerTypes[i]))
			}
		}
	}
}

func checkResourceTrigger(pass *rule.Pass, trigger manifest.Field) {
	metricType, value := trigger.Get("metricType"), trigger.Get("metadata", "value")
	var err error
	switch old := trigger.Get("metadata", "type"); {
	case !old.IsBlankText():
		checks.Report(pass, old, rule.Warning("KEDA 2.18 removed metadata.type, and cannot build this scaler").
			WayOut("Move it to the trigger's metricType."))
		return
	case metricType.Text() == "Utilization":
		_, err = strconv.ParseInt(value.Text(), 10, 32)
	case metricType.Text() == "AverageValue":
		_, err = resource.ParseQuantity(value.Text())
	default:
		checks.Report(pass, metricType, rule.Warning("the metricType is neither Utilization nor AverageValue"+noScaler))
	}
	if err != nil && (value.IsBlankText() || value.Text() != "") {
		checks.Report(pass, value, rule.Warning("%q is no value for %s"+noScaler, value.Text(), metricType.Text()))
	}
}

func checkCronTrigger(pass *rule.Pass, metadata manifest.Field) {
	for _, key := range []string{"start", "end", "timezone", "desiredReplicas"} {
		if at := metadata.Get(key); at.IsBlankText() {
			pass.Report(at, rule.Warning("the cron trigger has no %s"+noScaler, key))
		}
	}
	zone := metadata.Get("timezone")
	if _, err := time.LoadLocation(zone.Text()); err != nil {
		checks.Report(pass, zone, rule.Warning("%q is not a time zone, so the trigger fails on every poll", zone.Text()))
	}
	replicas := metadata.Get("desiredReplicas")
	if count, err := strconv.Atoi(strings.TrimSpace(replicas.Text())); replicas.Text() != "" && err != nil {
		checks.Report(pass, replicas, rule.Warning("%q is not a whole number"+noScaler, replicas.Text()))
	} else if err == nil && count == 0 {
		pass.Report(replicas, rule.Warning("recent releases of KEDA take 0 for a missing desiredReplicas, and cannot build this scaler").
			WayOut("Give the hours in which the workload runs, and set minReplicaCount to 0."))
	}
	for _, at := range metadata.Select("start", "end") {
		if problem := checks.IsCron(checks.CronFields)(at.Text()); at.Text() != "" && problem != "" {
			checks.Report(pass, at, rule.Warning("%s"+noScaler, problem))
		}
	}
	if end := metadata.Get("end"); end.Text() != "" && end.Text() == metadata.Get("start").Text() {
		checks.Report(pass, end, rule.Warning("start and end are the same"+noScaler))
	}
}

var authentication = checks.LinkRule(rule.Rule{
	ID:       "keda/authentication",
	Summary:  "Warns of credentials that a trigger will not get.",
	Reason:   "KEDA only logs an authenticationRef that leads nowhere, and silently reads a missing key of a Secret or ConfigMap as empty.",
	Upstream: upstream,
	Link:     source + "pkg/scaling/resolver/scale_resolvers.go",
	Kinds:    append(slices.Clip(triggerKinds), inventory.TriggerAuthentication),
},
	checks.Link{
		At: "spec.triggers[].authenticationRef", To: inventory.TriggerAuthentication, Or: inventory.ClusterTriggerAuthentication,
		Then: "the trigger has no credentials",
	},
	checks.Link{At: "spec.secretTargetRef[]", To: inventory.Secret, Then: "KEDA reads the parameter as empty"},
	checks.Link{At: "spec.configMapTargetRef[]", To: inventory.ConfigMap, Then: "KEDA reads the parameter as empty"},
)
