replicas: 4
log_level: warn
