"""Kinds of request that the bot sends to a forge, and a fault that several tests give it."""


def is_api(request):
    return request.path.startswith("/api/")


def is_write(request):
    if request.path.endswith("/graphql"):
        return b"mutation" in request.body
    return request.method != "GET" and not request.path.endswith("git-upload-pack")


def is_push(request):
    return request.path.endswith("git-receive-pack")


def is_push_to(request, prefix):
    """Whether a push moves a ref whose name starts like this."""
    commands = request.body.partition(b"PACK")[0]
    return is_push(request) and f" {prefix}".encode() in commands


def is_merge(request):
    return request.path.endswith("/merge") and request.method != "GET"


def quoting_the_token(ending):
    """A fault: the server refuses each path that ends like this, and is unkind enough to quote the header back."""
    return lambda request: request.path.endswith(ending) and (400, {"message": request.headers["Authorization"]})
