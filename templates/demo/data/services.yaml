- name: shop
  tag: 1.10
  replicas: 5
  env:
    LOG_LEVEL: info
    COUNTRY: NO
- name: search
  tag: 2.4.1
  replicas: 1
  memory: 1Gi
- name: cart
  tag: 0.9.3
  replicas: 2
