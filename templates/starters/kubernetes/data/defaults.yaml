namespace: store
registry: registry.example.com/store
memory: 256Mi
