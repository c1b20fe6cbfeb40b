import os

import pytest

from ctxlab import CtxlabError
from ctxlab.agent import Workspace
from ctxlab.memory import Folder, Project, compact_instructions
from ctxlab.memory.files import MAX_FILE_BYTES


def project(files, cwd="/src/shop"):
    return Project(Workspace(files, cwd))


def paths(injections):
    return [injection.path for injection in injections]


def link(path, target):
    try:
        path.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        pytest.skip("this system does not allow links")


def test_an_empty_project_has_nothing_to_say():
    empty = Project()
    assert (empty.instructions(True), empty.nested("/a/b.py"), empty.skills()) == ([], [], {})


def test_the_hierarchy_goes_from_general_to_particular():
    order = [
        "/etc/claude-code/CLAUDE.md",
        "/home/user/.claude/CLAUDE.md",
        "/home/user/.claude/rules/style.md",
        "/src/CLAUDE.md",
        "/src/CLAUDE.local.md",
        "/src/shop/CLAUDE.md",
        "/src/shop/.claude/CLAUDE.md",
        "/src/shop/CLAUDE.local.md",
        "/src/shop/.claude/rules/deep/all.md",
    ]
    unrelated = ["/src/shop/api/CLAUDE.md", "/src/shopping/CLAUDE.md"]
    found = project(dict.fromkeys(sorted(order + unrelated), "text")).instructions()
    assert paths(found) == order
    assert found[3] == ("claude-md", "# Instructions from /src/CLAUDE.md\n\ntext", "/src/CLAUDE.md")


def test_a_windows_path_keeps_its_drive():
    shop = project(
        {"C:/src/CLAUDE.md": "a", "CLAUDE.md": "b", "api/CLAUDE.md": "c"}, "C:\\src\\shop"
    )
    assert paths(shop.instructions()) == ["C:/src/CLAUDE.md", "C:/src/shop/CLAUDE.md"]
    assert paths(shop.nested("C:\\src\\shop\\api\\x.py")) == ["C:/src/shop/api/CLAUDE.md"]


def test_imports_go_four_hops_from_the_importing_file():
    files = {"CLAUDE.md": "@docs/1.md"} | {f"docs/{n}.md": f"@{n + 1}.md" for n in range(1, 7)}
    found = paths(project(files).instructions())
    assert found[1:] == [f"/src/shop/docs/{n}.md" for n in (1, 2, 3, 4)]


def test_a_file_comes_once_and_the_shortest_way_to_it_counts():
    files = {"CLAUDE.md": "@a @d", "a": "@b", "b": "@c", "c": "@d", "d": "@e", "e": "end"}
    names = [path.split("/")[-1] for path in paths(project(files).instructions())]
    assert names == ["CLAUDE.md", "a", "b", "c", "d", "e"]


@pytest.mark.parametrize(
    ("text", "imported"),
    [
        ("See @a.md.", ["a.md"]),
        ("- rules (@a.md), and @./b.md", ["a.md", "b.md"]),
        ("**@a.md**", ["a.md"]),
        ("@my\\ notes.md", ["my notes.md"]),
        ("@__init__.md", ["__init__.md"]),
        ("@~/mine.md", ["mine.md"]),
        ("`@a.md` and ``x ` @a.md``", []),
        ("```\n@a.md\n```\n~~~\n@a.md\n~~~\n@b.md", ["b.md"]),
        ("write to me@a.md", []),
        ("ask @nobody, or @.", []),
    ],
)
def test_what_counts_as_an_import(text, imported):
    others = ["a.md", "b.md", "my notes.md", "__init__.md", "/home/user/mine.md"]
    found = project({"CLAUDE.md": text} | dict.fromkeys(others, "x")).instructions()
    assert [path.split("/")[-1] for path in paths(found)[1:]] == imported


def test_an_import_cycle_is_named():
    shop = project({"CLAUDE.md": "@a.md", "a.md": "@b.md", "b.md": "@a.md"}, "/")
    with pytest.raises(CtxlabError, match=r"cycle: /a\.md -> /b\.md -> /a\.md"):
        shop.instructions()


def test_files_are_read_afresh():
    shop = project({"CLAUDE.md": "old"})
    shop.instructions()
    shop.files.write("CLAUDE.md", "new")
    assert shop.instructions()[0].text.endswith("new")


def test_nested_files_load_only_for_a_file_below_them():
    shop = project(dict.fromkeys(["CLAUDE.md", "api/CLAUDE.md", "api/v1/CLAUDE.md"], "x"), "/s")
    assert paths(shop.nested("api/v1/x.py")) == ["/s/api/CLAUDE.md", "/s/api/v1/CLAUDE.md"]
    assert shop.nested("/s/web/x.py") == shop.nested("x.py") == shop.nested("../api/x.py") == []


@pytest.mark.parametrize(
    "field",
    [
        'paths: ["**/*.{ts,tsx}", "docs/*"]',
        "paths:\n  - '**/*.{ts,tsx}'\n  - ./docs/*",
        "paths:\n\t- **/*.{ts,tsx}\n\t- docs/*",
        "paths: **/*.{ts,tsx}, docs/*",
    ],
)
def test_a_rule_with_paths_waits_for_a_matching_file(field):
    shop = project({".claude/rules/web.md": f"---\n{field}\n---\nNo any."})
    assert shop.instructions() == []
    hits = [bool(shop.nested(path)) for path in ("a.ts", "x/y/a.tsx", "docs/a", "docs/x/a", "a.py")]
    assert hits == [True, True, True, False, False]
    assert shop.nested("a.ts")[0].text.endswith("web.md\n\nNo any.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\npaths: [a\n---\nx", "not valid YAML"),
        ("---\npaths: a\nx", "no closing ---"),
        ("---\npaths:\n  a: b\n---\nx", "list of patterns"),
        ("---\npaths: " + "[" * 4000 + "\n---\nx", "not valid YAML"),
        ("---\na: b\n" + "c: d\n" * 4000 + "---\nx", "within 10,000 characters"),
    ],
    ids=range(5),
)
def test_bad_front_matter_names_its_file_and_its_fault(text, cause):
    with pytest.raises(CtxlabError, match=rf"rules/r\.md.*{cause}"):
        project({".claude/rules/r.md": text}).instructions()


def test_a_horizontal_rule_is_not_front_matter():
    text = "---\nBe brief.\n\n---\nBe kind."
    assert project({".claude/rules/r.md": text}).instructions()[0].text.endswith(text)


def test_skills_are_named_by_front_matter_or_by_folder():
    files = {
        ".claude/skills/ship/SKILL.md": "---\ndescription: Use when: releasing\n---\nTag it.",
        ".claude/skills/ship/notes.md": "not a skill",
        "/home/user/.claude/skills/x/SKILL.md": "---\nname: no\ndescription: >\n  a\n  b\n---\nHi",
    }
    found = [skill[:3] for skill in project(files).skills().values()]
    assert found == [("ship", "Use when: releasing", "Tag it."), ("no", "a b", "Hi")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A\n## Compact Instructions\nkeep\n### More\nx\n## B\ny", "keep\n### More\nx"),
        ("# compact instructions:\r\nkeep\r\n", "keep"),
        ("## **Compact Instructions** ##\na\n# B\nCompact Instructions\n---\nb", "a\n\nb"),
        ("## Compact Instructions\n```\n# not a heading\n```", "```\n# not a heading\n```"),
        ("```\n# Compact Instructions\nx\n```", ""),
        ("Follow the compact instructions.", ""),
    ],
)
def test_compact_instructions(text, expected):
    assert compact_instructions(text) == expected


def test_compact_instructions_end_with_their_file():
    shop = project({"CLAUDE.md": "# Compact Instructions\nkeep", "CLAUDE.local.md": "mine"})
    assert compact_instructions("\n\n".join(i.text for i in shop.instructions())) == "keep"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n" + text + "\n\n",
        lambda text: text.replace("---\n", "---  \n"),
        lambda text: text.replace("type: ", "type:\xa0").replace("paths: ", "paths:\xa0"),
    ],
)
def test_a_file_as_an_editor_saves_it_reads_like_a_clean_one(tmp_path, saved):
    def read(change):
        for name, text in {
            "CLAUDE.md": "# Café\n@a.md\n",
            "a.md": "imported\n",
            ".claude/rules/r.md": "---\npaths: '*.py'\n---\nrule\n",
            "memory/m.md": "---\ntype: user\ndescription: d\n---\nfact\n",
            "memory/MEMORY.md": "- [m](m.md): d\n",
        }.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(change(text).encode())
        real = Project(Folder(tmp_path), memory=tmp_path / "memory")
        return real.instructions(True) + real.nested("x.py")

    assert len(read(str)) == 5
    assert read(saved) == read(str)


def test_a_folder_reads_nothing_outside_itself(tmp_path):
    (tmp_path / "shop").mkdir()
    (secret := tmp_path / "CLAUDE.md").write_text("secret")
    link(tmp_path / "shop" / "out.md", secret)
    (tmp_path / "shop" / "CLAUDE.md").write_text(f"@../CLAUDE.md @out.md @{secret} @a\0b")
    folder = Folder(tmp_path / "shop")
    assert paths(Project(folder).instructions()) == folder.paths() == [f"{folder.cwd}/CLAUDE.md"]
    assert folder.read("x" * 5000) is folder.read("a\0b") is folder.read(".") is None


def test_a_folder_follows_links_inside_itself_and_survives_a_loop(tmp_path):
    (tmp_path / "shared/ship").mkdir(parents=True)
    (tmp_path / ".claude/skills").mkdir(parents=True)
    (tmp_path / "shared/ship/SKILL.md").write_text("Tag it.")
    link(tmp_path / ".claude/skills/ship", tmp_path / "shared/ship")
    link(tmp_path / "shared/ship/again", tmp_path / "shared/ship")
    assert Project(Folder(tmp_path)).skills()["ship"].text == "Tag it."


def test_a_folder_lists_the_newest_file_last(tmp_path):
    (tmp_path / ".git").mkdir()
    for age, name in enumerate(["a", "c", "b", ".git/HEAD"]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    assert [path[-1] for path in Folder(tmp_path).paths()] == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("é".encode("utf-16"), "not UTF-8"), (b"x" * (MAX_FILE_BYTES + 1), "over the limit")],
    ids=["utf-16", "huge"],
)
def test_an_unreadable_file_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "CLAUDE.md").write_bytes(content)
    with pytest.raises(CtxlabError, match=rf"CLAUDE\.md is {cause}"):
        Project(Folder(tmp_path)).instructions()


def test_a_path_is_not_mistaken_for_files(tmp_path):
    with pytest.raises(CtxlabError, match="Folder"):
        Project(tmp_path)
    with pytest.raises(CtxlabError, match="not a folder"):
        Folder(tmp_path / "missing")
