"""The files that hold secrets, by their names."""

from swarm_dao_core.paths import is_critical

SECRET_NAMES = (
    *(".env*", "**/secrets/**", "*.pem", "*.key", "*.p12", "id_rsa*", "id_ed25519*"),
    *(".netrc", ".npmrc", ".pypirc", "credentials", "credentials.json", "secrets.*"),
    *("*.env", "*.tfvars", "*.tfstate", "*.pfx", "id_ecdsa*", ".git-credentials", ".pgpass", ".htpasswd"),
)
_SOURCE = (
    "py pyi js jsx mjs cjs ts tsx mts cts vue svelte go rs rb php java kt kts scala groovy swift dart cs fs vb "
    "c h cc cpp cxx hpp m mm zig lua pl pm r jl ex exs erl hs ml clj sh bash zsh ps1 sql tf proto"
)
SOURCE_ENDINGS = tuple(f".{ending}" for ending in _SOURCE.split())


def is_secret_file(path: str) -> bool:
    """Source code is never one for its name alone, since it must be reviewed. `.env.sh` is settings all the same."""
    name = path.rpartition("/")[2].casefold()
    is_source = name.endswith(SOURCE_ENDINGS) and not name.startswith(".env.")
    return not is_source and is_critical(SECRET_NAMES, path)
