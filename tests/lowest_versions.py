"""Prints pip constraints that hold each dependency at its lower bound in pyproject.toml, for ``make test-lowest``."""

import re
import sys
import tomllib
from pathlib import Path

declared = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8"))
project, extras = declared["project"], declared["project"]["optional-dependencies"]
requirements = declared["build-system"]["requires"] + project["dependencies"] + extras["dask"] + extras["pipeline"]
for requirement in requirements:
    name = re.match(r"[\w.-]+", requirement)[0]
    if name in (project["name"], "torch"):  # the Makefile chooses torch's build
        continue
    bound = re.search(r">=\s*([\w.]+)", requirement) or sys.exit(f"pyproject.toml gives {name} no lower bound.")
    print(f"{name}=={bound[1]}")
