# Push the image to your registry, name it below, then:  kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shaped
  labels: {app.kubernetes.io/name: shaped}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shaped}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shaped}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Otherwise the Service below would set SHAPED_PORT to a URL in every pod.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: shaped}
      containers:
        - name: shaped
          image: shaped:0.1.0
          env:
            # Requests still arrive until every node has dropped the endpoint.
            - {name: SHAPED_DRAIN_DELAY, value: "5"}
            - {name: SHAPED_ROOT, value: /models}
            - {name: SHAPED_MAX_SPOOL, value: 16G}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: spool, mountPath: /var/tmp}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {cpu: "2", memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        # Requests may name paths in this. Put your model store in place of emptyDir, for example:
        #   persistentVolumeClaim: {claimName: models, readOnly: true}
        - name: models
          emptyDir: {}
        # Large uploads wait here.
        - name: spool
          emptyDir: {sizeLimit: 17Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: shaped
  labels: {app.kubernetes.io/name: shaped}
spec:
  selector: {app.kubernetes.io/name: shaped}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: shaped
  labels: {app.kubernetes.io/name: shaped}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shaped}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shaped
  labels: {app.kubernetes.io/name: shaped}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: shaped}
