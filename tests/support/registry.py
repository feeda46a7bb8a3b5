"""Registries for tests: pushing to a real one, and a small one whose faults can be chosen."""

import hashlib
import json
import re

import requests

from tests.support.loopback import Loopback

OCI_INDEX, OCI_MANIFEST = "application/vnd.oci.image.index.v1+json", "application/vnd.oci.image.manifest.v1+json"
DOCKER_LIST = "application/vnd.docker.distribution.manifest.list.v2+json"
DOCKER_MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def push_index(base, repository, tags, auth, *, docker=False):
    """Push an index of amd64 and arm64, and return its digest."""
    url, kind = f"{base}/v2/{repository}", DOCKER_MANIFEST if docker else OCI_MANIFEST

    def put(reference, document):
        content = json.dumps({"schemaVersion": 2, **document}).encode()
        headers = {"Content-Type": document["mediaType"]}
        requests.put(
            f"{url}/manifests/{reference or sha256(content)}", content, headers=headers, auth=auth
        ).raise_for_status()
        return {"mediaType": document["mediaType"], "digest": sha256(content), "size": len(content)}

    manifests = []
    for architecture in ("amd64", "arm64"):
        platform = {"architecture": architecture, "os": "linux"}
        blob = json.dumps({**platform, "author": str(tags), "rootfs": {"type": "layers", "diff_ids": []}}).encode()
        upload = requests.compat.urljoin(base, requests.post(f"{url}/blobs/uploads/", auth=auth).headers["Location"])
        requests.put(upload, blob, params={"digest": sha256(blob)}, auth=auth).raise_for_status()
        config_type = (
            "application/vnd.docker.container.image.v1+json" if docker else "application/vnd.oci.image.config.v1+json"
        )
        config = {"mediaType": config_type, "digest": sha256(blob), "size": len(blob)}
        manifests.append({**put(None, {"mediaType": kind, "config": config, "layers": []}), "platform": platform})
    index = {"mediaType": DOCKER_LIST if docker else OCI_INDEX, "manifests": manifests}
    (digest,) = {put(tag, index)["digest"] for tag in tags}
    return digest


class FakeRegistry(Loopback):
    """`images` maps `repository:tag` to a digest, or to the status to fail with. `before` may answer first."""

    def __init__(self):
        super().__init__(lambda request: (self.before and self.before(request)) or self.serve(request))
        self.images, self.before = {}, None

    def serve(self, request):
        repository, what, tag = re.fullmatch(r"/v2/(.+)/(manifests|tags)/(.+)", request.path).groups()
        if what == "manifests":
            found = self.images.get(f"{repository}:{tag}", 404)
            return (found, {}) if isinstance(found, int) else (200, {}, {"Docker-Content-Digest": found})
        tags = [name.partition(":")[2] for name in self.images if name.startswith(f"{repository}:")]
        start = int(request.query.get("from", 0))
        link = {"Link": f'<list?from={start + 2}>; rel="next"'} if start + 2 < len(tags) else {}
        return 200, {"tags": tags[start : start + 2]}, link
