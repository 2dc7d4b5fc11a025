"""The line diff, held to git's."""

import random
import shutil

from support import archive_source, git, write_files, write_recipe


def random_text(rng, length):
    """Few different lines give many equally short diffs. Rare ones strand the common ones."""
    lines = ["\n", "}\n", "  x;\n", "name ()\n"][:rng.randint(2, 4)]
    rare = rng.choice([0, 0.3, 0.9])
    text = "".join(f" {rng.randrange(length * 3)}\n" if rng.random() < rare else rng.choice(lines)
                   for _ in range(rng.randint(1, length)))
    return text + "end" if rng.random() < 0.1 else text


def hunks(diff):
    return [line for line in diff.strip().splitlines() if not line.startswith("index ")]


def edited(vc, old, new):
    write_recipe(vc.folder / "vendor.yaml", {"s": archive_source(vc.folder / "s.tar.gz", old)})
    vc("apply", "-o", "out")
    write_files(vc.folder / "out/s", new)
    return vc("diff", "-o", "out", exit=None).stdout


def changed_lines(diff):
    """The same for any amount of context: each added or removed line, with its number."""
    found, numbers = [], {}
    for line in hunks(diff):
        if line.startswith("@@"):
            numbers = {side[0]: int(side[1:].split(",")[0]) for side in line.split()[1:3]}
        elif line.startswith("diff "):
            found.append(line)
            numbers = {}
        elif numbers and not line.startswith("\\"):
            for sign in "-+" if line[0] == " " else line[0]:
                if line[0] == sign:
                    found.append((numbers[sign], line))
                numbers[sign] += 1
    return found


def gits_diff(folder, old, new):
    git(write_files(folder, old), "init", "-q")
    git(folder, "add", "-A")
    diff = git(write_files(folder, new), "diff", "--no-indent-heuristic")
    shutil.rmtree(folder)
    return diff


def test_the_same_lines_are_changed_as_in_gits_diff(vc):
    rng = random.Random(1)
    lengths = [30] * 300 + [1500] * 6  # the long ones are past the search's limit of cost
    old, new = ({f"f{i:03}": random_text(rng, length) for i, length in enumerate(lengths)}
                for _ in range(2))
    expected = changed_lines(gits_diff(vc.folder / "git", old, new))
    assert len(expected) > 5000
    assert changed_lines(edited(vc, old, new)) == expected


def test_hunks_have_gits_headings_and_ranges(vc):
    body = "".join(f"  line {i}\n" for i in range(40))
    old = {"a.c": f"int\nfirst (void)  \n{body}last", "one": "1\n"}
    new = {"a.c": old["a.c"].replace(" 9\n", " nine\n").replace(" 20\n", " x\n") + "\n",
           "made": "new\n", "one": "2\n"}
    ours = hunks(edited(vc, old, new))
    del new["made"]
    made = ["diff --git a/made b/made", "new file mode 100644", "--- /dev/null", "+++ b/made",
            "@@ -0,0 +1 @@", "+new"]
    theirs = hunks(gits_diff(vc.folder / "git", old, new))
    place = theirs.index("diff --git a/one b/one")
    assert ours == theirs[:place] + made + theirs[place:]
