# gcwhy watch on every Linux node. Build the image from the Containerfile, push it, and name it below.
apiVersion: v1
kind: Namespace
metadata:
  name: gcwhy
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gcwhy
  namespace: gcwhy
  labels:
    app.kubernetes.io/name: gcwhy
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gcwhy
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gcwhy
      annotations:
        # Scrape with honor_labels: true, so that `pod` and `container` stay the JVM's.
        prometheus.io/scrape: "true"
        prometheus.io/port: "9747"
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: gcwhy
          image: localhost/gcwhy:0.1.0
          args: [watch, --dir, /var/lib/gcwhy, --json, --listen, "0.0.0.0:9747"]
          ports:
            - name: metrics
              containerPort: 9747
          readinessProbe:
            httpGet:
              path: /metrics
              port: metrics
            periodSeconds: 30
          securityContext:
            # For BPF and other containers' /proc, and for the host's cgroup namespace.
            privileged: true
            readOnlyRootFilesystem: true
          resources:
            # No CPU limit: a throttled tracer loses events.
            requests:
              cpu: 100m
              memory: 64Mi
            limits:
              memory: 512Mi
          volumeMounts:
            - name: recordings
              mountPath: /var/lib/gcwhy
            - name: cgroups
              mountPath: /sys/fs/cgroup
              readOnly: true
      volumes:
        - name: recordings
          hostPath:
            path: /var/lib/gcwhy
            type: DirectoryOrCreate
        - name: cgroups
          hostPath:
            path: /sys/fs/cgroup
            type: Directory
