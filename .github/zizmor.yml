rules:
  self-repository:
    # It asks for `$/` in place of `./`, which actionlint and act do not know.
    disable: true
