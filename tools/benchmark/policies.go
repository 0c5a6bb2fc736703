//go:build tools && unix

package main

import (
	"errors"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
)

// containerChecks are what policy libraries ask of each container. The workload's objects pass them all, and
// %d makes each policy's expression its own.
var containerChecks = []string{
	`!c.image.startsWith('banned-%d.example/') && !c.image.endsWith(':latest')`,
	`has(c.resources.limits) && quantity(c.resources.limits.memory).isLessThan(quantity('%dGi'))`,
	`c.?securityContext.?runAsUser.orValue(1000) > %d && !c.?securityContext.?privileged.orValue(false)`,
	`!has(c.env) || c.env.all(e, !e.name.matches('(?i)password|token|key%d') || has(e.valueFrom))`,
	`!has(c.ports) || c.ports.all(p, !has(p.hostPort) && p.containerPort != %d)`,
	`!has(c.securityContext.capabilities.add) || !('CAP_%d' in c.securityContext.capabilities.add)`,
}

// policySpec passes an object with no Pod, since Kyverno also evaluates it for kinds that it does not match.
const policySpec = `metadata: {name: policy-%[1]d}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
    - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
  variables:
  - {name: pod, expression: "object.kind == 'Pod' ? object.spec : object.?spec.?template.?spec.orValue({})"}
  - {name: containers, expression: "variables.pod.?containers.orValue([]) + variables.pod.?initContainers.orValue([])"}
  validations:
  - expression: "variables.containers.all(c, %[2]s)"
    messageExpression: "object.kind + ' ' + object.metadata.name + ' breaks policy %[1]d'"
`

const (
	builtinPolicy = "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\n" + policySpec + `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: policy-%[1]d}
spec: {policyName: policy-%[1]d, validationActions: [Deny]}
`
	kyvernoPolicy = "---\napiVersion: policies.kyverno.io/v1\nkind: ValidatingPolicy\n" + policySpec
)

const appText = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-%[1]d, namespace: shop}
spec:
  selector: {matchLabels: {app: app-%[1]d}}
  template:
    metadata: {labels: {app: app-%[1]d}}
    spec:
      containers:
      - name: main
        image: registry.example/app:1.%[1]d
        env: [{name: PORT, value: "8080"}, {name: TOKEN, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}]
        ports: [{name: http, containerPort: 8080}]
        resources: {limits: {cpu: 500m, memory: 256Mi}}
        securityContext: {runAsUser: 1000, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: app-%[1]d, namespace: shop}
spec: {selector: {app: app-%[1]d}, ports: [{name: http, port: 80, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app-%[1]d, namespace: shop}
data: {level: info}
`

func (b *bench) policies() error {
	return b.againstKyverno("ValidatingAdmissionPolicies", builtinPolicy, 60, 84)
}

func (b *bench) kyverno() error { return b.againstKyverno("ValidatingPolicies", kyvernoPolicy, 16, 30) }

// againstKyverno measures one kind of policy. preadmit does more than the CLI, since it also judges the Pod of each workload.
func (b *bench) againstKyverno(kind, policyText string, policyCount, policyApps int) error {
	if _, err := exec.LookPath("kyverno"); err != nil {
		log.Print("policies are not measured, since kyverno is not on PATH")
		return nil //nolint:nilerr // This part is optional.
	}
	var policies, objects strings.Builder
	for i := 1; i <= policyCount; i++ {
		fmt.Fprintf(&policies, policyText, i, fmt.Sprintf(containerChecks[i%len(containerChecks)], i))
	}
	for i := range policyApps {
		fmt.Fprintf(&objects, appText, i)
	}
	policyFile := filepath.Join(b.dir, "policies.yaml")
	name := fmt.Sprintf("%d objects, %d %s", 3*policyApps, policyCount, kind)
	w := &workload{name: name, path: filepath.Join(b.dir, "objects.yaml"), size: int64(objects.Len())}
	if err := errors.Join(writeFile(policyFile, policies.String()), writeFile(w.path, objects.String())); err != nil {
		return err
	}
	preadmit := &trial{tool: "preadmit --cluster", command: []string{filepath.Join(b.dir, "preadmit"), "--cluster", policyFile}, workload: w}
	kyverno := &trial{tool: "kyverno apply", command: []string{"kyverno", "apply", policyFile, "--resource", w.path}, workload: w}
	// One run of Kyverno takes minutes.
	if err := errors.Join(b.measure(b.rounds, preadmit), b.measure(1, kyverno)); err != nil {
		return err
	}
	b.ratio("CPU, "+w.name+": preadmit to the Kyverno CLI", median(preadmit.cpu)/median(kyverno.cpu))
	return nil
}
