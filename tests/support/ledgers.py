"""A ledger, and evidence for changing it."""

import json

LEDGERS = "ledgers: {rules: {path: policy/rules.json, candidate: results/rules.json, verdict: results/gate.json}}\n"
LEDGER = "policy/rules.json"
CANDIDATE = "results/rules.json"
VERDICT = "results/gate.json"


def policy(**statuses):
    return json.dumps({rule: {"status": status} for rule, status in statuses.items()})


def verdict(accepted=True, **outcome):
    edits = [{"rule_id": "sql", "from_status": "enabled", "to_status": "shadow", "rationale": "3 false alerts"}]
    outcome = {"edits": edits, "fp_before": 0.14, "fp_after": 0.06, **outcome}
    return json.dumps({"accepted": accepted, "reason": "recall held", "outcome": outcome})


TODAY = {LEDGER: policy(sql="enabled", xss="enabled")}
EVIDENCE = {CANDIDATE: policy(sql="shadow", xss="enabled"), VERDICT: verdict()}
# The same, as a job leaves it in a folder of its own.
OUTSIDE_EVIDENCE = {"rules.json": EVIDENCE[CANDIDATE], "gate.json": EVIDENCE[VERDICT]}
