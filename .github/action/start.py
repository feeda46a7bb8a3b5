"""Starts the bot with the job's own library path, so that git and the gates load nothing of this Python's."""

import os
import runpy

_, _, job_libraries = os.environ.pop("LD_LIBRARY_PATH").partition(":")
if job_libraries:
    os.environ["LD_LIBRARY_PATH"] = job_libraries

runpy.run_module("bot", run_name="__main__")
