
ledgers:
  rules:
    path: policy/rules.json
    candidate: results/rules.json
    verdict: results/gate.json
