import os
from pathlib import Path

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


def test_files_that_import_each_other_load_once():
    shop = project({"CLAUDE.md": "Keep @CLAUDE.md short. @a.md", "a.md": "@CLAUDE.md"}, "/")
    assert paths(shop.instructions()) == ["/CLAUDE.md", "/a.md"]


@pytest.mark.parametrize(
    ("other", "loaded"),
    [
        ("README.md", True),
        ("/home/user/.claude/CLAUDE.md", True),
        (".claude/rules/a.md", True),
        ("CLAUDE.md", False),
        ("CLAUDE.local.md", False),
        ("/home/.claude/CLAUDE.md", False),
    ],
)
def test_agents_md_stands_in_for_a_missing_claude_md(other, loaded):
    names = ["AGENTS.md", "api/AGENTS.md", "web/AGENTS.md", "web/CLAUDE.md"]
    shop = project(dict.fromkeys(names, "x") | {other: ""}, "/home/user/shop")
    assert paths(shop.instructions()) == ["/home/user/shop/AGENTS.md"] * loaded
    assert paths(shop.nested("api/a.py")) == ["/home/user/shop/api/AGENTS.md"] * loaded
    assert paths(shop.nested("web/a.py")) == ["/home/user/shop/web/CLAUDE.md"]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("a\n<!-- @old.md -->\nb", "a\nb"),
        ("<!--\none\n\n@old.md\n-->\na", "a"),
        ("<!-- note --> a <!-- more -->", "a"),
        ("- a\n  <!-- note -->\n- b", "- a\n- b"),
        ("a <!-- @old.md --> b", None),
        ("```\n<!-- code -->\n```", None),
        ("`<!--` a\n\nb `-->`", None),
        ("<!-- never closed\n\na", None),
    ],
)
def test_a_comment_that_begins_a_line_is_not_sent(text, sent):
    [found] = project({"CLAUDE.md": text, "old.md": "x"}).instructions()
    assert found.text.partition("\n\n")[2] == (sent or text)


def test_a_nested_rule_loads_for_the_files_below_it():
    rules = {"all.md": "x", "src.md": "---\npaths: src/*.py\n---\nx"}
    shop = project({f"pkg/.claude/rules/{name}": text for name, text in rules.items()})
    assert shop.instructions() == shop.nested("src/a.py") == []
    assert [len(shop.nested(path)) for path in ("pkg/a.py", "pkg/src/a.py")] == [1, 2]


def test_a_copy_changes_apart_from_its_original(tmp_path):
    shop = Project(Workspace({"CLAUDE.md": "old"}), memory=tmp_path)
    shop.memory.write("role", "user", "Role", "An analyst.")
    before, twin = shop.instructions(True), shop.copy()
    assert twin.instructions(True) == before
    twin.files.write("CLAUDE.md", "new")
    twin.memory.delete("role")
    twin.hooks.pre_compact.append(print)
    assert (shop.instructions(True), shop.hooks.pre_compact) == (before, [])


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
        "paths: [**/*.{ts,tsx}, docs/*]  # the web",
        'paths: "**/*.{ts,tsx}", "docs/*"',
        "description: [WIP] a: b\npaths:  # the web\n- **/*.{ts,tsx}\n# - '*.py'\n- docs/* # too",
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
        ("---\npaths: [a\n---\nx", "not a list"),
        ("---\npaths: a\nx", "no closing ---"),
        ("---\npaths:\n  a: b\n---\nx", "not a list"),
        ("---\npaths: " + "[" * 4000 + "\n---\nx", "not a list"),
        ("---\na: b\n" + "c: d\n" * 4000 + "---\nx", "within 10,000 characters"),
    ],
    ids=range(5),
)
def test_a_rule_with_bad_front_matter_applies_everywhere_with_a_warning(text, cause):
    with pytest.warns(UserWarning, match=rf"rules/r\.md applies to every file.*{cause}"):
        assert project({".claude/rules/r.md": text}).instructions()[0].text.endswith("x")


def test_a_broken_pattern_leaves_the_others_working():
    shop = project({".claude/rules/r.md": "---\npaths: {1..5000}.md, [x/**, *.py\n---\nx"})
    with pytest.warns(UserWarning, match="matches nothing"):
        assert shop.nested("a.py")


def test_a_horizontal_rule_is_not_front_matter():
    text = "---\nBe brief.\n\n---\nBe kind."
    assert project({".claude/rules/r.md": text}).instructions()[0].text.endswith(text)


def test_a_skill_is_named_by_its_folder():
    files = {
        ".claude/skills/ship/SKILL.md": "---\nname: Ship It\ndescription: Tags\n---\nTag it.",
        ".claude/skills/ship/examples/SKILL.md": "not a skill",
        ".claude/commands/ship.md": "The skill wins.",
        ".claude/commands/fix.md": "---\ndisable-model-invocation: Yes # mine\n---\nFix it.",
        "../.claude/skills/vat/SKILL.md": "# VAT\nExplains\nVAT.\n\nMore.",
        "/home/user/.claude/skills/x/SKILL.md": "---\ndescription: A.\nwhen_to_use: B.\n---\nHi",
    }
    shop = project(files)
    found = {name: skill.description for name, skill in shop.skills().items()}
    assert found == {"ship": "Tags", "fix": "Fix it.", "vat": "Explains VAT.", "x": "A. B."}
    assert shop.model_skills().keys() == {"ship", "vat", "x"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Use when: releasing", None),
        ("Fix for #412 # and more", None),
        ("[WIP] the cart", None),
        ("[WIP]", None),
        ('"Ship" means tag', None),
        ("{name} & *all* !now", None),
        ("no", None),
        ("'It''s quoted' # a comment", "It's quoted"),
        ("Cuts a release.\n  Triggers: release, tag", "Cuts a release. Triggers: release, tag"),
        ("|\n  Examples:\n  user: hi # there", "Examples: user: hi # there"),
        (">-\n  a\n\n  b", "a b"),
        ("\n  on the next line", "on the next line"),
    ],
)
def test_a_description_is_read_as_it_was_meant(typed, meant):
    text = f"---\nargument-hint: [pr] [priority]\ndescription: {typed}\nmodel: x\n---\nBody"
    [skill] = project({".claude/skills/s/SKILL.md": text}).skills().values()
    assert (skill.description, skill.text) == (meant or typed, "Body")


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
@pytest.mark.parametrize(
    "name",
    [
        "CLAUDE.local.md",
        "mock.png",
        ".claude/rules/r.md",
        ".claude/skills/s/SKILL.md",
        "memory/a.md",
        "memory/MEMORY.md",
    ],
)
def test_an_unreadable_file_is_skipped_with_a_warning(tmp_path, name, content, cause):
    (tmp_path / "CLAUDE.md").write_text("See @mock.png")
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    shop = Project(Folder(tmp_path), memory=tmp_path / "memory")
    with pytest.warns(UserWarning, match=f"{Path(name).name} was skipped.*{cause}"):
        assert (len(shop.instructions(True)), shop.skills(), shop.nested("a/b")) == (1, {}, [])


def test_a_path_is_not_mistaken_for_files(tmp_path):
    with pytest.raises(CtxlabError, match="Folder"):
        Project(tmp_path)
    with pytest.raises(CtxlabError, match="not a folder"):
        Folder(tmp_path / "missing")
