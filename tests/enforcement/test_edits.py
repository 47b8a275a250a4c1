"""Which paths a tool call would change."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.edits import effect_of

LOGIN = "src/auth/login.py"
PATCH = f"""*** Begin Patch\r
*** Add File: notes.md\r
+*** not a header\r
*** Update File: {LOGIN}\r
*** Move to: src/login.py\r
*** Delete File: old name.py\r
*** End Patch"""


def changed(tool, arguments, root):
    return [os.path.relpath(path, root) for path in effect_of(tool, arguments, root).paths]


@pytest.mark.parametrize(
    ("tool", "arguments", "paths"),
    [
        ("write", {"filePath": LOGIN}, [LOGIN]),
        ("edit", {"path": LOGIN}, [LOGIN]),
        ("multiedit", {"filePath": "a", "edits": [{"filePath": LOGIN}]}, ["a", LOGIN]),
        ("apply_patch", {"patchText": PATCH}, ["notes.md", LOGIN, "src/login.py", "old name.py"]),
        ("patch", {"patchText": f"*** Add File:{LOGIN}"}, [LOGIN]),
        (
            "batch",
            {
                "tool_calls": [
                    {"tool": "read", "parameters": {"filePath": "README.md"}},
                    {"tool": "write", "parameters": {"filePath": "a"}},
                    {"tool": "bash", "parameters": {"command": f"rm {LOGIN}"}},
                ]
            },
            ["a", LOGIN],
        ),
        ("shell", {"command": "touch login.py", "workdir": "src/auth"}, [LOGIN]),
        ("write", {"filePath": 7}, []),
        ("batch", {"tool_calls": "none"}, []),
    ],
)
def test_every_shape_of_edit_names_its_paths(tmp_path, tool, arguments, paths):
    assert changed(tool, arguments, tmp_path) == paths


@pytest.mark.parametrize(
    "command",
    [
        f"echo x > {LOGIN}",
        f"echo x>>{LOGIN}",
        f"make 2>{LOGIN}",
        f"make &> {LOGIN}",
        "echo x > src/au\"th\"/log'in'.py",
        f'echo x > "$PWD/{LOGIN}"',
        f"cat > {LOGIN} <<'EOF'\nit's > other\nEOF",
        f"cat <<EOF | sudo tee -a {LOGIN}\nx\nEOF",
        f"# don't mind\nrm -f {LOGIN}",
        f"sed -i.bak -e 's/a/b/' {LOGIN}",
        f"perl -pi -e 's/a/b/' {LOGIN}",
        "cd src && cd auth; touch login.py",
        f"(cd tests && ls); truncate -s 0 {LOGIN}",
        "cp /tmp/login.py src/auth",
        f"cp README.md \\\n {LOGIN}",
        f"git mv {LOGIN} elsewhere.py",
        "rm src/*/log*.py",
        f"A=1 bash -lc 'dd if=/dev/null of={LOGIN}'",
        f"if true; then curl -o {LOGIN} http://127.0.0.1/x; fi",
        "cp -t src/auth /tmp/login.py",
        f"sed -i -e's/a/b/' {LOGIN}",
        f"sed -i --expression=s/a/b/ {LOGIN}",
        f"timeout 5 sudo -u root rm {LOGIN}",
        f'eval "rm {LOGIN}"',
        f"bash -o pipefail -c 'rm {LOGIN}'",
        "rm src/{auth,shop}/login.py",
        "git -C src rm auth/login.py",
        f"git checkout other -- {LOGIN}",
        f"git restore --source=HEAD~2 {LOGIN}",
        f"cd /tmp && cd - && touch {LOGIN}",
        f"rm 2>&1 </dev/null {LOGIN}",
        f'echo "$(rm {LOGIN})"',
        f"for name in a; do rm {LOGIN}; done",
        "find . -name 'log*.py' -delete",
        "find src -type f ! -name theme.py -mtime -1 -exec rm -f {} +",
        r"find . \( -name '*.md' -o -ipath '*AUTH/*' \) -exec sed -i s/a/b/ {} \;",
        r"""find src -name '*.py' -exec sh -c 'echo x > "$1"' _ {} \;""",
        "find src -name '*.py' -print0 | sort -z | xargs -0 -n 1 rm",
        f"echo {LOGIN} | xargs rm 2>/dev/null",
        "cd src && ls auth | xargs -I{} mv auth/{} /tmp",
        r"grep -rl 'def login(' . | xargs sed -i s/a/b/",
        "git ls-files '*.py' | grep auth | xargs truncate -s 0",
        'find src -name login.py | while read file; do rm "$file"; done',
        f"xargs rm <<< {LOGIN}",
        f'cd tests; cd "$(git rev-parse --show-toplevel)" && rm {LOGIN}',
        "rm $(find . -name login.py)",
        'for file in src/auth/*.py; do sed -i 1d "$file"; done',
        'folder=src/auth; echo x > "$folder/login.py"',
    ],
)
def test_a_plain_shell_write_is_seen(repo, command):
    assert LOGIN in changed("bash", {"command": command}, repo.root)


@pytest.mark.parametrize(
    "command",
    [
        f"cat {LOGIN} > copy.py 2>&1",
        f"cp {LOGIN} copy.py",
        f"grep -i '>' {LOGIN}",
        f"sed -n 1,5p {LOGIN}",
        f"python - < {LOGIN}",
        f'git commit -m "rm {LOGIN}; > {LOGIN}"',
        f"cat > notes.md <<EOF\nrm {LOGIN}\nEOF",
        f"git add {LOGIN} # > {LOGIN}",
    ],
)
def test_reading_or_naming_a_file_is_no_write(repo, command):
    assert LOGIN not in changed("bash", {"command": command}, repo.root)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf src/auth/__pycache__ src/auth/login.pyc",
        "cd src/auth && ls; cd -; echo x > notes.txt",
        "pushd src/auth; ls; popd; echo x > notes.txt",
        'cd src/auth && pytest > "$HOME/out" 2> ${TMPDIR:-/tmp}/errors',
        'cd "$(mktemp -d)" && touch .env',
        "sed -i -e 1d -e s/.env/x/ README.md",
        f"perl -Mstrict -Ilib -ne print {LOGIN}",
        f"cp -t /tmp README.md {LOGIN}",
        f"touch -r {LOGIN} stamp",
        f"patch --dry-run {LOGIN} change.diff",
        f"git rm -n {LOGIN}",
        f"git restore {LOGIN}; git checkout -- README.md {LOGIN}; git checkout HEAD -- {LOGIN}",
        "rsync -a src/ /tmp/copy --exclude .env",
        "chmod +x src/auth; touch src/auth; rm -f src/auth/*.orig",
        "git rm --cached .env",
        'cd src/auth && chmod +x ../theme.py && pytest | tee >(wc -l) > "$OUTPUT"; cd; touch notes',
        "rg -l -t md . | xargs rm",
        "find . -name '*.pyc' -delete; find . -type d -name __pycache__ -exec rm -rf {} +",
        "find . -path ./src/auth -prune -o -name '*.py' -exec touch {} +",
        "find . -maxdepth 2 -name '*.py' -delete; find . -type d -empty -delete",
        "find src -name '*.py' | xargs grep -l login; find src -name '*.py' -exec wc -l {} +",
        "find src -name '*.py' | grep -v auth | xargs rm",
        "grep -rl BACKGROUND . | xargs sed -i s/fff/000/",
        "rg -l login -g '!auth' | xargs rm",
        'scratch=$(mktemp -d); touch "$scratch/.env"',
        "curl -O http://127.0.0.1/secrets/list",
    ],
)
def test_an_everyday_command_touches_nothing_critical(repo, command):
    inside = [path for path in changed("bash", {"command": command}, repo.root) if not path.startswith("..")]
    assert not [path for path in inside if any(word in path for word in ("auth", ".env", "secrets"))]


@pytest.mark.parametrize(
    ("command", "approves"),
    [
        ("swarm-dao approve 1", True),
        ("echo y | .venv/bin/swarm-dao -C ../swarm-dao approve 1 --key ~/.ssh/id_ed25519", True),
        ("uv run python -m swarm_dao_cli approve 1", True),
        ("script -qc 'swarm-dao approve 1' /dev/null", True),
        ("swarm-dao waive 1 f-1 --reason x", True),
        ("swarm-dao resume 1 --widen CHANGELOG.md", True),
        ("swarm-dao rollback 1 --key=my-key", True),
        ("swarm-dao resume 1 --budget 5", False),
        ("swarm-dao approve --help", False),
        ("swarm-dao approve --dry-run", False),
        ("git log --grep swarm-dao approve", False),
        ("swarm-dao vote 1 --position approve", False),
        ("echo run swarm-dao approve 1", False),
    ],
)
def test_an_approval_is_seen(tmp_path, command, approves):
    assert effect_of("bash", {"command": command}, tmp_path).approves is approves


def test_a_copy_into_a_folder_changes_only_what_it_brings(repo):
    assert changed("bash", {"command": "touch .; cp -r tests/. .; rsync -a tests src"}, repo.root) == [
        "test_theme.py",
        "src/tests/test_theme.py",
    ]
    assert "src" in changed("bash", {"command": "rsync -a --delete tests/ src"}, repo.root)


def test_uninstalling_changes_the_hosts_settings(tmp_path):
    assert changed("bash", {"command": "swarm-dao uninstall codex"}, tmp_path) == [".codex/hooks.json"]
    assert changed("bash", {"command": "swarm-dao uninstall --dry-run"}, tmp_path) == []


@given(
    st.lists(
        st.sampled_from(
            [*"<>|&;()`'\"\\\n #*[~\0", "rm ", "cd ", "cp ", "a", "<<E", "sh -c ", "find -delete ", "|xargs ", "a=$a"]
        ),
        max_size=12,
    )
)
def test_any_command_can_be_read(tmp_path, pieces):
    assert all(os.path.isabs(path) for path in effect_of("bash", {"command": "".join(pieces)}, tmp_path).paths)  # noqa: PTH117
