"""Prints the Binder badge for the README, from `Repository` under [project.urls]."""

import sys
import tomllib
from pathlib import Path
from urllib.parse import quote, urlsplit

TOUR = "lab/tree/lessons/00-tour.ipynb"


def badge(repository: str) -> str:
    address = urlsplit(repository)
    if address.scheme != "https" or not address.path.strip("/"):
        sys.exit("Set Repository under [project.urls] in pyproject.toml to its https:// address.")
    if address.hostname == "github.com":
        source = "gh/" + address.path.strip("/").removesuffix(".git")
    else:
        source = "git/" + quote(repository, safe="")
    link = f"https://mybinder.org/v2/{source}/HEAD?urlpath={quote(TOUR, safe='')}"
    return f"[![Open in Binder](https://mybinder.org/badge_logo.svg)]({link})"


if __name__ == "__main__":
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    print(badge(settings["project"].get("urls", {}).get("Repository", "")))
