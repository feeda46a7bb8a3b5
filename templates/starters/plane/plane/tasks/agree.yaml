apiVersion: ax.io/v1alpha1
kind: Task
metadata:
  name: agree
  atespace: default
spec:
  image: registry.example.com/plane/runner@sha256:a6d26cc4bbc0e524c35f42eb4d4dcfa99c6b7cc35598870559bedd1e5778cf8b
  command: [agree]
  resources:
    requests: {cpu: 250m, memory: 512Mi}
