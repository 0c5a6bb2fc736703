package argoapi

// typeTable has the fields of Argo CD's kinds, from 2.8 on. A line is a name and its fields, and an indented line continues it.
//
// A field is NAME or NAME:TYPE, and takes a string unless it says otherwise. "!" after it makes it required, and "@3.1" gives the release
// that brought it. A type is bool, int, int-or-string, any, object for any map, a name from this table, []TYPE or {}TYPE for a list or
// a map of that type, or the choices of a string with "|" between them. "+NAME" takes in the fields of another line.
//
// See https://github.com/argoproj/argo-cd/tree/v3.5.1/pkg/apis/application/v1alpha1.
const typeTable = `
Resource        apiVersion kind metadata:any status:any
Application     +Resource spec:AppSpec! operation:object
AppProject      +Resource spec:ProjectSpec!
ApplicationSet  +Resource spec:SetSpec!

AppSpec         project! destination:Destination! source:Source sources:[]Source sourceHydrator:Hydrator@2.14 syncPolicy:SyncPolicy
                ignoreDifferences:[]Ignored info:[]Pair revisionHistoryLimit:int
Destination     server name namespace
Pair            name! value!
Ignored         group kind! namespace name jsonPointers:[] jqPathExpressions:[] managedFieldsManagers:[]
SyncPolicy      automated:Automated syncOptions:[] retry:Retry managedNamespaceMetadata:Marks
Automated       enabled:bool@3.1 prune:bool selfHeal:bool allowEmpty:bool
Retry           limit:int backoff:Backoff refresh:bool@3.2
Backoff         duration factor:int maxDuration
Marks           labels:{} annotations:{}

Source          repoURL! targetRevision tagPrefix@3.5 path chart ref name@2.14
                helm:Helm kustomize:Kustomize directory:Directory plugin:Plugin
Helm            releaseName namespace@2.13 version kubeVersion@2.13 apiVersions:[]@2.13 valueFiles:[] ignoreMissingValueFiles:bool values
                valuesObject:object parameters:[]HelmParameter fileParameters:[]HelmFile passCredentials:bool skipCrds:bool
                skipTests:bool@2.14 skipSchemaValidation:bool@2.14
HelmParameter   name value forceString:bool
HelmFile        name path
Kustomize       version kubeVersion@2.13 apiVersions:[]@2.13 namespace namePrefix nameSuffix images:[] replicas:[]Replicas
                commonLabels:{} forceCommonLabels:bool labelWithoutSelector:bool@2.11 labelIncludeTemplates:bool@3.0
                commonAnnotations:{} forceCommonAnnotations:bool commonAnnotationsEnvsubst:bool
                patches:[]Patch@2.9 components:[]@2.10 ignoreMissingComponents:bool@3.0
Replicas        name! count:int-or-string!
Patch           patch path target:PatchTarget options:{}bool
PatchTarget     group version kind namespace name labelSelector annotationSelector
Directory       recurse:bool include exclude disableExtensionFilter:bool@3.6 jsonnet:Jsonnet
Jsonnet         extVars:[]JsonnetVariable tlas:[]JsonnetVariable libs:[]
JsonnetVariable +Pair code:bool
Plugin          name env:[]Pair parameters:[]PluginParameter
PluginParameter name string array:[] map:{}
Hydrator        drySource:DrySource! syncSource:SyncSource! hydrateTo:Branch
DrySource       repoURL! targetRevision! path! helm:Helm@3.3 kustomize:Kustomize@3.3 directory:Directory@3.3 plugin:Plugin@3.3
SyncSource      +Branch path! repoURL@3.5
Branch          targetBranch!

ProjectSpec     description sourceRepos:[] sourceNamespaces:[] destinations:[]Destination permitOnlyProjectScopedClusters:bool
                destinationServiceAccounts:[]Account@2.13 roles:[]Role syncWindows:[]Window orphanedResources:Orphans
                clusterResourceWhitelist:[]NamedKind clusterResourceBlacklist:[]NamedKind
                namespaceResourceWhitelist:[]Kind namespaceResourceBlacklist:[]Kind
                signatureKeys:[]SignatureKey sourceIntegrity:Integrity@3.5
Kind            group! kind!
NamedKind       +Kind name@3.3
Account         server! namespace defaultServiceAccount!
Role            name! description policies:[] groups:[] jwtTokens:[]Token
Token           id iat:int! exp:int
Window          kind schedule duration timeZone applications:[] namespaces:[] clusters:[] manualSync:bool
                andOperator:bool@3.0 description@3.1 syncOverrun:bool@3.5
Orphans         warn:bool ignore:[]Orphan
Orphan          group kind name
SignatureKey    keyID!
Integrity       git:GitIntegrity!
GitIntegrity    policies:[]GitPolicy!
GitPolicy       repos:[]PolicyRepo! gpg:GPG!
PolicyRepo      url!
GPG             mode! keys:[]!

SetSpec         generators:[]Generator! template:Template! templatePatch@2.10 goTemplate:bool goTemplateOptions:[] applyNestedSelectors:bool
                syncPolicy:SetPolicy strategy:Strategy preservedFields:Preserved ignoreApplicationDifferences:[]SetIgnored@2.9
Template        metadata:TemplateMeta! spec:AppSpec!
TemplateMeta    +Marks name namespace finalizers:[]
SetPolicy       preserveResourcesOnDeletion:bool applicationsSync:create-only|create-update|create-delete|sync
Strategy        type rollingSync:RollingSync deletionOrder@3.2
RollingSync     steps:[]Step
Step            matchExpressions:[]StepMatch maxUpdate:int-or-string
StepMatch       key operator values:[]
Preserved       annotations:[] labels:[]@2.9
SetIgnored      name jsonPointers:[] jqPathExpressions:[]

Generator       +AnyGenerator matrix:Matrix merge:Merge
Nested          +AnyGenerator matrix:any merge:any
AnyGenerator    list:List clusters:Clusters git:Git scmProvider:Providers pullRequest:Requests clusterDecisionResource:Decision
                plugin:PluginGenerator selector:Selector
Matrix          generators:[]Nested! template:Template
Merge           +Matrix mergeKeys:[]!
Selector        matchLabels:{} matchExpressions:[]Match
Match           key! operator! values:[]
Polled          template:Template values:{} requeueAfterSeconds:int
List            elements:[]any elementsYaml template:Template
Clusters        selector:Selector flatList:bool@2.14 values:{} template:Template
Git             +Polled repoURL! revision! directories:[]GitDirectory files:[]GitFile pathParamPrefix
GitDirectory    path! exclude:bool
GitFile         path! exclude:bool@3.1
Decision        +Polled configMapRef! name labelSelector:Selector
PluginGenerator +Polled configMapRef:Named! input:PluginInput
Named           name!
PluginInput     parameters:object

SecretKey       secretName! key!
CA              configMapName! key!
BasicAuth       username! passwordRef:SecretKey!
Bearer          tokenRef:SecretKey!
BitbucketServer api! project! basicAuth:BasicAuth bearerToken:Bearer@2.13 insecure:bool@2.13 caRef:CA@2.13

Providers       +Polled cloneProtocol filters:[]RepoFilter github:GitHubRepos gitlab:GitLabRepos gitea:GiteaRepos bitbucket:BitbucketRepos
                bitbucketServer:ServerRepos azureDevOps:AzureRepos awsCodeCommit:AWSRepos
RepoFilter      repositoryMatch labelMatch branchMatch pathsExist:[] pathsDoNotExist:[]
GitHubRepos     organization! api tokenRef:SecretKey appSecretName allBranches:bool excludeArchivedRepos:bool@3.5
GitLabRepos     group! api tokenRef:SecretKey insecure:bool caRef:CA@2.13 allBranches:bool topic@2.9 includeSubgroups:bool
                includeSharedProjects:bool@2.9 includeArchivedRepos:bool@3.5
GiteaRepos      owner! api! tokenRef:SecretKey insecure:bool allBranches:bool excludeArchivedRepos:bool@3.5
BitbucketRepos  owner! user! appPasswordRef:SecretKey! allBranches:bool
ServerRepos     +BitbucketServer allBranches:bool
AzureRepos      organization! teamProject! api accessTokenRef:SecretKey! allBranches:bool
AWSRepos        region role tagFilters:[]Tag allBranches:bool
Tag             key! value

Requests        template:Template values:{}@3.0 requeueAfterSeconds:int filters:[]RequestFilter continueOnRepoNotFoundError:bool@3.2
                github:GitHubPulls gitlab:GitLabPulls gitea:GiteaPulls bitbucket:BitbucketPulls bitbucketServer:ServerPulls
                azuredevops:AzurePulls
RequestFilter   branchMatch targetBranchMatch titleMatch@3.2
GitHubPulls     owner! repo! api tokenRef:SecretKey appSecretName labels:[]
GitLabPulls     project! api tokenRef:SecretKey insecure:bool caRef:CA@2.13 labels:[] pullRequestState
GiteaPulls      owner! repo! api! tokenRef:SecretKey insecure:bool labels:[]@3.1
BitbucketPulls  owner! repo! api basicAuth:BasicAuth bearerToken:Bearer
ServerPulls     +BitbucketServer repo!
AzurePulls      organization! project! repo! api tokenRef:SecretKey labels:[]
`
