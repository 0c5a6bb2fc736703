# Values for the argo-cd Helm chart that add the preadmit plugin. See docs/argocd.md.
repoServer:
  extraContainers:
    - name: preadmit
      image: preadmit:dev
      command: [/var/run/argocd/argocd-cmp-server]
      resources:
        requests:
          cpu: 50m
          memory: 128Mi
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
        - name: var-files
          mountPath: /var/run/argocd
        - name: plugins
          mountPath: /home/argocd/cmp-server/plugins
        # Not the repo-server's own /tmp, which holds every repository.
        - name: preadmit-tmp
          mountPath: /tmp
        - name: preadmit-config
          mountPath: /etc/preadmit
          readOnly: true
  volumes:
    - name: preadmit-tmp
      emptyDir: {}
    - name: preadmit-config
      configMap:
        name: preadmit-config
        optional: true
