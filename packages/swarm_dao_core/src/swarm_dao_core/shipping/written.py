"""Among ignored files, telling the source that someone wrote from what a tool left."""

import re
from collections.abc import Collection

from swarm_dao_core.secrets.files import SOURCE_ENDINGS

_TOOLS_OWN = re.compile(
    r"(?i)\..*|__pycache__|__generated__|generated|node_modules|bower_components|site-packages|htmlcov|.*\.egg-info"
)
_MARKS_A_TOOLS_OWN = frozenset(("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", ".buildinfo", "lcov.info"))
# Deeper in a package, such a name is an ordinary folder that a loose pattern happens to hide.
_OUTPUT = re.compile(
    r"(?i)_?(build|dist|out|output|target|bin|obj|site|public|vendor|deps|coverage|gen|te?mp)([-_].*)?"
)
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.py|conf\.py|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|"
    r"composer\.json|Gemfile|mix\.exs|CMakeLists\.txt|Makefile|.*\.[cf]sproj"
)
_COMPILED_FROM = {
    **dict.fromkeys(("js", "mjs", "cjs", "d.ts"), ("ts", "tsx", "mts", "cts", "coffee")),
    **dict.fromkeys(("c", "cpp", "h"), ("pyx", "y", "l", "h.in")),
}
_GENERATED = re.compile(r"(?i)@generated|generated (by|from|with)|auto-?generated|do not edit")


def is_output_folder(path: str, beside: Collection[str], inside: Collection[str]) -> bool:
    """`path` is from the repository's top. `beside` and `inside` are the names next to it and in it."""
    above, _, name = path.rpartition("/")
    if _TOOLS_OWN.fullmatch(name) or not _MARKS_A_TOOLS_OWN.isdisjoint(inside):
        return True
    if "package.json" in beside:  # there a build's folder may have any name
        return True
    return bool(_OUTPUT.fullmatch(name)) and (not above or any(map(_MANIFEST.fullmatch, beside)))


def is_written_source(name: str, beside: Collection[str], opening: str) -> bool:
    """`opening` is the start of the file's text."""
    if name.startswith(".") or not name.casefold().endswith(SOURCE_ENDINGS) or _GENERATED.search(opening):
        return False
    origins = (
        name.removesuffix(made) + origin
        for made, kinds in _COMPILED_FROM.items()
        if name.endswith(f".{made}")
        for origin in kinds
    )
    return not any(origin in beside for origin in origins)
