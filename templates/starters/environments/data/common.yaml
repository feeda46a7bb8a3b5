replicas: 1
log_level: info
