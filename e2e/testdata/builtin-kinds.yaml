# One object of many built-in kinds. The API server admits each, and stores most of them differently.
apiVersion: v1
kind: Pod
metadata: {name: kiln, labels: {app: kiln}, annotations: {}}
spec:
  hostPID: false
  serviceAccountName: kiln
  nodeSelector: {disk: ssd}
  tolerations: [{key: hot, operator: Exists, effect: NoSchedule, value: ""}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists, values: []}]}]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 10, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: kiln}}}}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]
  securityContext: {runAsUser: 0, fsGroup: 2000, sysctls: [{name: net.core.somaxconn, value: "1024"}], seccompProfile: {type: RuntimeDefault}}
  hostAliases: [{ip: 192.0.2.1, hostnames: [oven]}]
  imagePullSecrets: [{name: pull}]
  initContainers: [{name: warm, image: registry.example/kiln:1, restartPolicy: Always, imagePullPolicy: ""}]
  containers:
  - name: main
    image: registry.example/kiln:1
    args: []
    ports: [{containerPort: 80, name: http}, {containerPort: 80, protocol: UDP, hostPort: 0}]
    envFrom: [{configMapRef: {name: glaze, optional: false}, prefix: ""}]
    env:
    - {name: LIMIT, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    - {name: TOKEN, valueFrom: {secretKeyRef: {name: glaze, key: token}}}
    resources: {requests: {cpu: 0.1, memory: 1024Mi}, limits: {cpu: 1, memory: 2e9}}
    livenessProbe: {httpGet: {port: http, httpHeaders: [{name: Accept, value: text/plain}]}, timeoutSeconds: 0}
    startupProbe: {grpc: {port: 90}, failureThreshold: 30}
    lifecycle: {preStop: {sleep: {seconds: 5}}}
    securityContext: {privileged: false, capabilities: {add: [], drop: [ALL]}, procMount: Default}
    volumeMounts: [{name: token, mountPath: /token, readOnly: false}]
  volumes:
  - name: token
    projected:
      sources:
      - serviceAccountToken: {path: token}
      - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
  - {name: scratch, emptyDir: {sizeLimit: 0.5Gi, medium: ""}}
  - {name: host, hostPath: {path: /srv, type: ""}}
  - {name: files, configMap: {name: glaze, defaultMode: 0644, items: [{key: a, path: a}]}}
  - name: claim
    ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fire}
spec:
  completions: 3
  completionMode: Indexed
  backoffLimit: 0
  podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: registry.example/kiln:1}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: ""
  suspend: false
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: main, image: registry.example/kiln:1}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shelf}
spec:
  replicas: 0
  minReadySeconds: 0
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
  selector: {matchLabels: {app: shelf}, matchExpressions: []}
  template:
    metadata: {labels: {app: shelf}, creationTimestamp: null}
    spec: {serviceAccount: shelf, containers: [{name: main, image: registry.example/kiln:1}]}
  volumeClaimTemplates:
  - metadata: {name: pots, labels: {}, creationTimestamp: null}
    spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 2048Mi}}}
    status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wheel, finalizers: [demo.example/hold]}
spec:
  paused: false
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: wheel}}
  template:
    metadata: {labels: {app: wheel}}
    spec:
      hostNetwork: true
      containers: [{name: main, image: registry.example/kiln:1, ports: [{containerPort: 81}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: wheel}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wheel}
  maxReplicas: 5
  metrics:
  - {type: Pods, pods: {metric: {name: spins}, target: {type: AverageValue, averageValue: 1000m}}}
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  behavior: {scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: shelf}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: shelf}, maxReplicas: 3, targetCPUUtilizationPercentage: 50}
---
apiVersion: v1
kind: Service
metadata: {name: wheel}
spec:
  type: LoadBalancer
  clusterIP: ""
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  loadBalancerSourceRanges: [192.0.2.0/24]
  selector: {app: wheel}
  ports: [{name: http, port: 80, targetPort: 0, nodePort: 0}, {name: dns, port: 53, protocol: UDP, nodePort: 30053}]
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: clay.example}
---
apiVersion: v1
kind: Endpoints
metadata: {name: outside}
subsets: [{addresses: [{ip: 192.0.2.9}, {ip: 192.0.2.3}], ports: [{port: 80}]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: outside}
addressType: IPv4
endpoints: [{addresses: [192.0.2.9]}]
ports: [{port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wheel}
spec:
  ingressClassName: front
  tls: [{hosts: [clay.example], secretName: ""}]
  rules:
  - host: clay.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: wheel, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: front, namespace: demo}
spec: {controller: demo.example/front, parameters: {apiGroup: demo.example, kind: Tuning, name: front}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: fence}
spec:
  podSelector: {}
  ingress: []
  egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24, except: []}}, {namespaceSelector: {}}], ports: [{port: 80, endPort: 90}]}, {}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: all}
spec: {maxUnavailable: 0, selector: {}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds}
spec: {limits: [{type: Container, max: {cpu: 2000m}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: bounds}
spec: {hard: {pods: 10, requests.memory: 0.5Ti}, scopes: [NotTerminating]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pit}
spec:
  capacity: {storage: 1000G}
  accessModes: [ReadWriteMany]
  storageClassName: ""
  nfs: {server: clay.example, path: /pit, readOnly: false}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: pit}
spec:
  accessModes: [ReadWriteMany]
  volumeName: ""
  resources: {requests: {storage: 1000G}}
  dataSource: {kind: PersistentVolumeClaim, name: old}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: slow}
provisioner: demo.example/disk
parameters: {}
allowVolumeExpansion: false
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.demo.example}
spec: {attachRequired: false, volumeLifecycleModes: [Persistent], tokenRequests: [{audience: ""}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: studio, labels: {team: clay}}
spec: {}
---
apiVersion: v1
kind: Secret
metadata: {name: pull}
type: kubernetes.io/dockerconfigjson
data: {extra: ""}
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: glaze}
immutable: false
data: {a: b}
binaryData: {c: "YWJj\n"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: potters}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: Group, name: potters}, {kind: ServiceAccount, name: shelf, apiGroup: ""}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: potter}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {potter: "true"}}]}
rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: []}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-latest}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [demo.example], apiVersions: [v1], operations: [CREATE], resources: [pots]}]}
  variables: [{name: image, expression: object.spec.image}]
  validations: [{expression: "!variables.image.endsWith(':latest')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-latest}
spec: {policyName: no-latest, validationActions: [Deny], paramRef: {name: glaze, parameterNotFoundAction: Deny}, matchResources: {}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.clay.example}
spec: {group: clay.example, version: v1, groupPriorityMinimum: 100, versionPriority: 10, insecureSkipTLSVerify: false, service: {name: wheel, namespace: demo}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: potters}
spec:
  matchingPrecedence: 0
  priorityLevelConfiguration: {name: workload-low}
  rules: [{subjects: [{kind: Group, group: {name: potters}}], nonResourceRules: [{verbs: [get], nonResourceURLs: [/version]}]}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: idle}
value: 0
globalDefault: false
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: boxed}
handler: boxed
overhead: {podFixed: {cpu: 0.25}}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: wheel}
spec: {leaseDurationSeconds: 15, renewTime: "2026-01-02T03:04:05.000000+01:00"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: burner}
spec: {spec: {devices: {requests: [{name: one, exactly: {deviceClassName: burner.demo.example}}]}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vases.demo.example, labels: {}}
spec:
  group: demo.example
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Vase, plural: vases, shortNames: []}
  versions:
  - name: v1
    served: true
    storage: true
    deprecated: false
    additionalPrinterColumns: [{name: Height, type: integer, jsonPath: .spec.height, priority: 0}]
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: []
            x-kubernetes-validations: [{rule: "self.height > 0", message: ""}]
            properties:
              height: {type: integer, minimum: 1, default: 10, nullable: false}
              handles: {type: array, items: {type: object, description: "", properties: {side: {type: string, enum: [left, right]}}}}
              marks: {type: object, additionalProperties: {type: string}, default: {}}
