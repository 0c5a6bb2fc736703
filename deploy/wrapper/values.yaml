# Values for the argo-cd Helm chart that put preadmit in front of helm and kustomize. See docs/argocd.md.
repoServer:
  initContainers:
    - name: preadmit-install
      image: preadmit:dev
      command: [sh, -ec]
      args:
        - |
          cp /usr/local/bin/preadmit /opt/preadmit/preadmit
          cp /usr/local/share/preadmit/stand-in.sh /opt/preadmit/helm
          cp /usr/local/share/preadmit/stand-in.sh /opt/preadmit/kustomize
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        seccompProfile:
          type: RuntimeDefault
      volumeMounts:
        - name: preadmit-bin
          mountPath: /opt/preadmit
  env:
    - name: PATH
      value: /opt/preadmit:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  volumeMounts:
    - name: preadmit-bin
      mountPath: /opt/preadmit
      readOnly: true
    - name: preadmit-config
      mountPath: /etc/preadmit
      readOnly: true
  volumes:
    - name: preadmit-bin
      emptyDir: {}
    - name: preadmit-config
      configMap:
        name: preadmit-config
        optional: true
extraObjects:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: preadmit-config
      namespace: "{{ .Release.Namespace }}"
    data:
      # The wrapper reaches apps whose owners never asked for it, so it moves no object.
      config.yaml: |
        monitorNamespace: select
