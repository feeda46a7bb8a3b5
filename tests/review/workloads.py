"""A resource that runs an image, for the tests of a review."""

from tests.support.reviews import manifest

OLD = "@sha256:" + "a" * 64


NEW = "@sha256:" + "b" * 64


def workload(image, name="web", **spec):
    return manifest("Deployment", name, spec={"containers": [{"name": "app", "image": image}], **spec})
