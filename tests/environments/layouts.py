"""The parts of a small config, to be put together in several layouts."""

from tests.support.project import pinned

ENVIRONMENTS = "environments: {dev: {}, prod: {from: dev}}\n"
IMAGES = "images: {web: {file: image}}\n"
PLAIN = "targets:\n  app: {templates: t, output: live}\n"
MATRIX = "targets:\n  app: {matrix: {environment: [dev, prod]}, templates: t, output: 'out/{environment}'}\n"
SHARED_FOLDER = MATRIX.replace("out/{environment}", "out")
SOURCES = {"image": pinned(1), "t/web.yaml.j2": "image: {{ images.web }}\n"}


def start(repo, config, files=SOURCES):
    repo.write({"manifest-bot.yml": config, **files}).bot("render")
    repo.commit()
