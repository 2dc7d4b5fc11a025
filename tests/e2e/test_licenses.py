"""Whether `add` and `sbom` say that later versions of a GNU licence apply."""

import pytest

from support import write_files, write_tar

LATER = """/* You can redistribute it under the terms of the GNU {} as published by
 * the Free Software Foundation; either version {} of the License, or (at your
 * option) any later version. */"""
ONLY = """# You can redistribute it under the terms of the GNU General Public License
# version 2 as published by the Free Software Foundation."""
GPL, LGPL = "General Public License", "Lesser General Public\n * License"
AGPL, GFDL = "Affero General Public License", "Free Documentation License"


def text(name, version):
    """Like the real texts, it ends with a sample notice."""
    title = f"GNU {name.upper()}\nVersion {version}, June 1991\n\nCopyright (C) 1991\n"
    return title + LATER.format(name, version)


def tag(expression):
    return f"// SPDX-License-Identifier: {expression}\n"


GPL2 = text(GPL, 2)


@pytest.mark.parametrize("copying, sources, license", [
    (GPL2, [tag("GPL-2.0-or-later"), "int x;", tag("MIT")], "GPL-2.0-or-later"),
    (GPL2, [tag("GPL-2.0+"), LATER.format(GPL, 2)], "GPL-2.0-or-later"),
    (GPL2, ["Licensed under the GPLv2 or later."], "GPL-2.0-or-later"),
    (GPL2, [tag("GPL-2.0-only"), tag("GPL-2.0"), ONLY], "GPL-2.0-only"),
    (GPL2, [ONLY, LATER.format(LGPL, 2.1)], "GPL-2.0-only"),
    (text(GPL, 3), [LATER.format(GPL, 3), LATER.format(GPL, 2)], "GPL-3.0-or-later"),
    (text(LGPL, 2.1), [LATER.format(LGPL, 2.1)], "LGPL-2.1-or-later"),
    (text(AGPL, 3), [LATER.format(AGPL, 3)], "AGPL-3.0-or-later"),
    (text(GFDL, 1.3), [f"under the terms of the GNU {GFDL}, Version 1.3 or any later version"],
     "GFDL-1.3-or-later"),
    (LATER.format(GPL, 2) + GPL2, [], "GPL-2.0-or-later"),
    (LATER.format(GPL, 3), [], "GPL-3.0-or-later"),
    (ONLY + GPL2, [LATER.format(GPL, 2)], "GPL-2.0-only"),
    (GPL2, [], None),
    (GPL2, [tag("GPL-2.0-only OR MIT")], None),
    (GPL2, [tag("GPL-2.0-or-later WITH Classpath-exception-2.0")], None),
    (GPL2, [LATER.format(GPL, 2) + "As a special exception, you may link it."], None),
    (ONLY + "\nLINKING EXCEPTION\n" + GPL2, [ONLY], None),
    (GPL2, [ONLY, ONLY, tag("GPL-2.0-only WITH Linux-syscall-note")], "GPL-2.0-only"),
    (GPL2, ["Licensed under the GPL v2."], None),
    (GPL2, [ONLY, LATER.format(GPL, 2)], None),
    (GPL2, [LATER.format(GPL, 2), LATER.format(GPL, 3)], None),
    (GPL2, [ONLY.replace("version 2", "version 2 or version 3")], None),
])
def test_the_notices_decide_and_the_text_does_not(vc, tmp_path, copying, sources, license):
    write_tar(tmp_path / "a.tgz", {"COPYING": copying, "config.guess": LATER.format(GPL, 2),
                                   **{f"src/{n}.c": source for n, source in enumerate(sources)}})
    assert ("later versions" in vc("add", "a.tgz").stderr) == (license is None)
    [component] = vc.json("sbom")["components"]
    assert component.get("licenses") == (license and [{"license": {"id": license}}])


@pytest.mark.parametrize("source, license", [
    (f"under the terms of the GNU {GPL} version 2 or any later version", "GPL-2.0-or-later"),
    (LATER.format(LGPL, 3), "LGPL-3.0-or-later"),
    (ONLY, "GPL-2.0-only"),
    (GPL2, None),
])
def test_a_single_file_has_the_licence_of_its_notice(vc, tmp_path, source, license):
    write_files(tmp_path, {"a.h": source})
    assert vc.json("add", "a.h").get("license") == license
