# Generated from plugin/parameters.go by "go test ./plugin -update".
# With a version, apps would have to name it. With a discover rule, the plugin would
# take over apps that never asked for it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: preadmit
spec:
  generate:
    command: [preadmit, argocd, generate]
  parameters:
    static:
      - name: releaseName
        title: "Helm: releaseName"
        tooltip: "The release's name. The default is the app's name."
        collectionType: string
      - name: valueFiles
        title: "Helm: valueFiles"
        tooltip: "Value files or globs, from the chart's folder, or from the top of the repository if they start with a slash. Later ones win."
        collectionType: array
      - name: ignoreMissingValueFiles
        title: "Helm: ignoreMissingValueFiles"
        tooltip: "Skip value files that do not exist."
        collectionType: string
        itemType: boolean
      - name: values
        title: "Helm: values"
        tooltip: "Values as YAML. They override the value files."
        collectionType: string
      - name: parameters
        title: "Helm: parameters"
        tooltip: "Values by path, as for helm --set. They override the inline values."
        collectionType: map
      - name: stringParameters
        title: "Helm: stringParameters"
        tooltip: "Values by path that stay strings, as with forceString or helm --set-string."
        collectionType: map
      - name: fileParameters
        title: "Helm: fileParameters"
        tooltip: "Values by path that are the text of a file, as for helm --set-file. The files are named as in valueFiles."
        collectionType: map
      - name: helmNamespace
        title: "Helm: helmNamespace"
        tooltip: "The release's namespace, if it is not the destination's."
        collectionType: string
      - name: skipCrds
        title: "Helm: skipCrds"
        tooltip: "Leave out the chart's crds folder."
        collectionType: string
        itemType: boolean
      - name: skipTests
        title: "Helm: skipTests"
        tooltip: "Leave out test hooks."
        collectionType: string
        itemType: boolean
      - name: skipSchemaValidation
        title: "Helm: skipSchemaValidation"
        tooltip: "Ignore the chart's values.schema.json."
        collectionType: string
        itemType: boolean
      - name: namePrefix
        title: "kustomize: namePrefix"
        tooltip: "Replaces the kustomization's namePrefix."
        collectionType: string
      - name: nameSuffix
        title: "kustomize: nameSuffix"
        tooltip: "Replaces the kustomization's nameSuffix."
        collectionType: string
      - name: kustomizeNamespace
        title: "kustomize: kustomizeNamespace"
        tooltip: "Replaces the kustomization's namespace."
        collectionType: string
      - name: images
        title: "kustomize: images"
        tooltip: "Image overrides, as for kustomize edit set image."
        collectionType: array
      - name: replicas
        title: "kustomize: replicas"
        tooltip: "Replica counts by the workload's name."
        collectionType: map
      - name: commonLabels
        title: "kustomize: commonLabels"
        tooltip: "Labels to add, to selectors and templates too."
        collectionType: map
      - name: forceCommonLabels
        title: "kustomize: forceCommonLabels"
        tooltip: "Replace a label that the kustomization has."
        collectionType: string
        itemType: boolean
      - name: labelWithoutSelector
        title: "kustomize: labelWithoutSelector"
        tooltip: "Keep commonLabels out of selectors and templates."
        collectionType: string
        itemType: boolean
      - name: labelIncludeTemplates
        title: "kustomize: labelIncludeTemplates"
        tooltip: "With labelWithoutSelector, still label templates."
        collectionType: string
        itemType: boolean
      - name: commonAnnotations
        title: "kustomize: commonAnnotations"
        tooltip: "Annotations to add."
        collectionType: map
      - name: forceCommonAnnotations
        title: "kustomize: forceCommonAnnotations"
        tooltip: "Replace an annotation that the kustomization has."
        collectionType: string
        itemType: boolean
      - name: commonAnnotationsEnvsubst
        title: "kustomize: commonAnnotationsEnvsubst"
        tooltip: "Fill in the build's variables in commonAnnotations."
        collectionType: string
        itemType: boolean
      - name: patches
        title: "kustomize: patches"
        tooltip: "Entries to add to the kustomization's patches, each as YAML with path or patch, and perhaps target."
        collectionType: array
      - name: components
        title: "kustomize: components"
        tooltip: "Components to add, from the kustomization's folder."
        collectionType: array
      - name: ignoreMissingComponents
        title: "kustomize: ignoreMissingComponents"
        tooltip: "Skip added components that do not exist."
        collectionType: string
        itemType: boolean
      - name: enableHelm
        title: "kustomize: enableHelm"
        tooltip: "Allow helmCharts."
        collectionType: string
        itemType: boolean
      - name: loadRestrictor
        title: "kustomize: loadRestrictor"
        tooltip: "LoadRestrictionsNone allows files from anywhere in the repository."
        collectionType: string
      - name: recurse
        title: "Directory: recurse"
        tooltip: "Read the folders below the app's too."
        collectionType: string
        itemType: boolean
      - name: include
        title: "Directory: include"
        tooltip: "Read only the files that match this glob."
        collectionType: string
      - name: exclude
        title: "Directory: exclude"
        tooltip: "Skip the files that match this glob."
        collectionType: string
      - name: disableExtensionFilter
        title: "Directory: disableExtensionFilter"
        tooltip: "Read files of any name."
        collectionType: string
        itemType: boolean
      - name: jsonnetExtVars
        title: "Jsonnet: jsonnetExtVars"
        tooltip: "External variables that are strings."
        collectionType: map
      - name: jsonnetExtVarsCode
        title: "Jsonnet: jsonnetExtVarsCode"
        tooltip: "External variables that are code."
        collectionType: map
      - name: jsonnetTlas
        title: "Jsonnet: jsonnetTlas"
        tooltip: "Top-level arguments that are strings."
        collectionType: map
      - name: jsonnetTlasCode
        title: "Jsonnet: jsonnetTlasCode"
        tooltip: "Top-level arguments that are code."
        collectionType: map
      - name: jsonnetLibs
        title: "Jsonnet: jsonnetLibs"
        tooltip: "Folders to import from, from the top of the repository. Later ones win."
        collectionType: array
      - name: namespace
        title: "Every source: namespace"
        tooltip: "Destination of objects that name no namespace; used to reason, never written into them."
        collectionType: string
      - name: schemas
        title: "Every source: schemas"
        tooltip: "CRD files, folders of them, a snapshot, or JSON Schemas as GROUP/kind_version.json."
        collectionType: array
      - name: cluster
        title: "Every source: cluster"
        tooltip: "What the cluster already holds: a snapshot, an earlier render, or any manifests."
        collectionType: array
      - name: apply
        title: "Every source: apply"
        tooltip: "How objects are applied; unset, only edits that are harmless under both are made, and what only one refuses is a warning. One of client, server."
        collectionType: string
      - name: podSecurity
        title: "Every source: podSecurity"
        tooltip: "The Pod Security level that is enforced in a namespace with no label. One of privileged (the default), baseline, restricted."
        collectionType: string
      - name: kubeVersion
        title: "Every source: kubeVersion"
        tooltip: "The cluster's version, as 1.34, v1.34.3 or v1.34.3-eks-1a2b."
        collectionType: string
      - name: only
        title: "Every source: only"
        tooltip: "Run only these rules (IDs or globs)."
        collectionType: array
      - name: disable
        title: "Every source: disable"
        tooltip: "Turn these rules off (IDs or globs)."
        collectionType: array
      - name: enable
        title: "Every source: enable"
        tooltip: "Turn these opt-in rules on, and make these rules' edits even where they may do harm (IDs or globs)."
        collectionType: array
      - name: onError
        title: "Every source: onError"
        tooltip: "Whether an error in an object stops the run, or is reported while the objects are still emitted. One of fail (the default), warn."
        collectionType: string
      - name: unknownFields
        title: "Every source: unknownFields"
        tooltip: "What becomes of a field that the schema does not have. One of error (the default), drop, keep."
        collectionType: string
      - name: monitorNamespace
        title: "Every source: monitorNamespace"
        tooltip: "Whether a monitor that misses its targets is moved to their namespace or made to select it. One of move (the default), select."
        collectionType: string
      - name: annotate
        title: "Every source: annotate"
        tooltip: "Write each object's warnings into its annotation preadmit.dev/warnings, where Argo CD shows them."
        collectionType: string
        itemType: boolean
      - name: placeholders
        title: "Every source: placeholders"
        tooltip: "Values such as ${NAME} and <path:...> are filled in later, so they are neither judged nor edited."
        collectionType: string
        itemType: boolean
      - name: requireSchemas
        title: "Every source: requireSchemas"
        tooltip: "An object with no schema is an error."
        collectionType: string
        itemType: boolean
      - name: apiVersions
        title: "Every source: apiVersions"
        tooltip: "The APIs that charts see, as group/version or group/version/Kind. The default is the destination's."
        collectionType: array
      - name: allowEmpty
        title: "Every source: allowEmpty"
        tooltip: "Succeed even if no object is rendered, which lets a sync prune the whole app."
        collectionType: string
        itemType: boolean
