package rules

// operatorFixes run after the repairs, so that what they write is then put into the stored form and checked.
var operatorFixes = []*Rule{
	ruleLabels,
	nullComponents,
	webhookValues,
	agentDefaults,
	onionPortNames,
	aggregatedRules,
	injectedCABundle,

	monitorNamespace,
	// This follows the moves, which decide whether a monitor refers to a Service.
	sidecarServices,
	onionBackendPort,
	removeScaledReplicas,
}

// operatorChecks run last, on the objects as they will be applied.
// Those that need no other object stand together, so that they run as one parallel stage.
var operatorChecks = []*Rule{
	relabelConfigs,
	scrapeTimeout,
	monitorCredentials,
	monitorTargets,
	collectorSpec,
	collectorComponents,
	collectorTelemetry,
	instrumentationSpec,
	agentSettings,
	onionAPIVersion,
	onionMissingRules,
	onionPorts,
	onionName,
	onionPodTemplate,

	monitorSecretKeys,
	monitorPort,
	skippedByPrometheus,
	unselectedMonitor,
	sidecarInjection,
	oldOperator,
	agentVolumes,
	agentContainers,
	agentNames,
	agentSecretKeys,
	agentRelabelConfigs,
	idleAgent,
	onionBackends,
	onionPrivateKey,
	onionAuthorizedClients,
	scaledReplicas,
}
