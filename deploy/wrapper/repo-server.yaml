apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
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
      containers:
        - name: argocd-repo-server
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
