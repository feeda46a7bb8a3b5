environments:
  dev: {}
  staging: {from: dev}
  prod: {from: staging, after: 2h, labels: [prod]}

images:
  web:
    # A build writes the pinned reference here. To follow releases instead: `track: ghcr.io/you/web` and `semver: ^1`.
    file: images/web
    # To let it reach an environment with no one's click: `automerge: [dev]`.

targets:
  cluster:
    matrix: {environment: [dev, staging, prod]}
    templates: templates
    output: clusters/{environment}
    data: [data/common.yaml, "data/{environment}.yaml"]

pull_request:
  # Each image gets a pull request of its own in each environment.
  images: apart
