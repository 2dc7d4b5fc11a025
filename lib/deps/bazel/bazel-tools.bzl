"""What Bazel itself defines, reduced to what it downloads and how it changes that.

Every file sees the public names, and a load from @bazel_tools//tools/build_defs/repo gives them too.
Names with an underscore that are not defined here come from rule.c and context.c.
"""

def _nothing(*_args, **_kwargs):
    return None

def _attribute(type, empty):
    # Each attribute has an empty value of its own, by which the editor finds its name.
    return lambda default = None, **_: struct(
        type = type,
        default = empty() if default == None else default,
    )

attr = _partly_known(
    bool = _attribute("bool", bool),
    int = _attribute("int", lambda: 0),
    int_list = _attribute("int_list", list),
    label = _attribute("label", _nothing),
    label_keyed_string_dict = _attribute("label_keyed_string_dict", dict),
    label_list = _attribute("label_list", list),
    string = _attribute("string", lambda: ""),
    string_dict = _attribute("string_dict", dict),
    string_keyed_label_dict = _attribute("string_keyed_label_dict", dict),
    string_list = _attribute("string_list", list),
    string_list_dict = _attribute("string_list_dict", dict),
)

# What `ctx.attr` gives where a call leaves them out. Only Bazel can work out the last ones.
_COMMON_ATTRIBUTES = {
    "aspect_hints": [],
    "compatible_with": [],
    "expect_failure": "",
    "features": [],
    "restricted_to": [],
    "tags": [],
    "transitive_configs": [],
    "visibility": [],
} | {
    name: getattr(_partly_known(), name)
    for name in [
        "applicable_licenses",
        "deprecation",
        "generator_function",
        "generator_location",
        "generator_name",
        "testonly",
    ]
}

_ENVIRONMENT = _environment()
_os = _partly_known(environ = _ENVIRONMENT)
bind = _nothing
register_execution_platforms = _nothing
register_toolchains = _nothing
android_ndk_repository = _nothing
android_sdk_repository = _nothing
visibility = _nothing
get_auth = _nothing
get_default_canonical_id = _nothing
parse_netrc = _nothing
read_netrc = _nothing
read_user_netrc = _nothing
update_attrs = _nothing
use_netrc = _nothing

def provider(*_args, init = None, **_):
    if init == None:
        return lambda **fields: struct(**fields)
    return (lambda *args, **kwargs: struct(**init(*args, **kwargs))), struct

def tag_class(attrs = {}, **_):
    return struct(attrs = attrs)

def module_extension(implementation, tag_classes = {}, **_):
    return struct(implementation = implementation, tag_classes = tag_classes)

def maybe(repo_rule, name, **kwargs):
    if not _existing_rules().get(name):
        repo_rule(name = name, **kwargs)

def workspace_and_buildfile(ctx):
    if getattr(ctx.attr, "build_file", None):
        ctx.symlink(ctx.attr.build_file, "BUILD.bazel")
    elif getattr(ctx.attr, "build_file_content", None):
        ctx.file("BUILD.bazel", ctx.attr.build_file_content)

def _apply(ctx, file, tool, arguments, level):
    """Bazel applies a patch itself unless there is a tool, or an argument other than -p."""
    if level or not arguments:
        arguments = ["-p%d" % level] + arguments
    if tool or [a for a in arguments if not a.startswith("-p")]:
        words = [word for word in (tool or "patch").split(" ") if word]
        ctx.execute(words + arguments + ["<", file], what = "patch_tool", patch = file)
    else:
        ctx.patch(file, int(arguments[-1][2:]))

def patch(
        ctx,
        patches = None,
        patch_cmds = None,
        patch_cmds_win = None,
        patch_tool = None,
        patch_args = None,
        **_):
    given = ctx.attr
    for url, integrity in getattr(given, "remote_patches", {}).items():
        ctx.patch(url, getattr(given, "remote_patch_strip", 0), integrity = integrity)
    tool = getattr(given, "patch_tool", "") if patch_tool == None else patch_tool
    arguments = getattr(given, "patch_args", []) if patch_args == None else patch_args
    for file in list(patches or []) + list(getattr(given, "patches", [])):
        _apply(ctx, file, tool, list(arguments or []), getattr(given, "patch_strip", 0))
    for command in (getattr(given, "patch_cmds", None) if patch_cmds == None else patch_cmds) or []:
        ctx.execute([command], what = "patch_cmds")
    for command in patch_cmds_win or getattr(given, "patch_cmds_win", None) or []:
        ctx.execute([command], what = "patch_cmds_win")

def _change(ctx):
    for path, urls in ctx.attr.remote_file_urls.items():
        integrity = ctx.attr.remote_file_integrity.get(path)
        if type(urls[0]) == "Label":
            ctx.symlink(urls[0], path, early = True)
        else:
            ctx._add_url(path, urls[0], integrity, True)
    if "BUILD.bazel" not in ctx.attr.remote_file_urls:
        workspace_and_buildfile(ctx)
    ctx._begin_patches()
    patch(ctx)
    for path, file in ctx.attr.files.items():
        ctx.symlink(file, path)
    for url in ctx.attr.remote_module_file_urls[:1]:
        if type(url) == "Label":
            ctx.symlink(url, "MODULE.bazel")
        else:
            ctx._add_url("MODULE.bazel", url, ctx.attr.remote_module_file_integrity, False)

def _strings(*names):
    return {name: attr.string() for name in names}

_DOWNLOAD = _strings("url", "sha256", "integrity") | {"urls": attr.string_list()}

_CHANGES = _strings("build_file_content", "patch_tool", "remote_module_file_integrity") | {
    "build_file": attr.label(),
    "files": attr.string_keyed_label_dict(),
    "patch_args": attr.string_list(),
    "patch_cmds": attr.string_list(),
    "patch_strip": attr.int(),
    "patches": attr.label_list(),
    "remote_file_integrity": attr.string_dict(),
    "remote_file_urls": attr.string_list_dict(),
    "remote_module_file_urls": attr.string_list(),
    "remote_patch_strip": attr.int(),
    "remote_patches": attr.string_dict(),
    "strip_prefix": attr.string(),
}

def _urls(ctx):
    url = getattr(ctx.attr, "url", "")
    urls = getattr(ctx.attr, "urls", [])
    return [url] + list(urls) if url else urls

def _download(ctx, output):
    given = ctx.attr
    executable = getattr(given, "executable", False)
    ctx.download(_urls(ctx), output, given.sha256, executable = executable, integrity = given.integrity)

def _extract(ctx):
    ctx.download_and_extract(
        _urls(ctx),
        getattr(ctx.attr, "add_prefix", ""),
        getattr(ctx.attr, "sha256", None),
        integrity = getattr(ctx.attr, "integrity", None),
        strip_prefix = getattr(ctx.attr, "strip_prefix", None),
    )

def _http_archive(ctx):
    _extract(ctx)
    _change(ctx)

http_archive = repository_rule(_http_archive, attrs = _DOWNLOAD | _CHANGES | _strings("add_prefix"))

def _download_by_attributes(ctx):
    """For a rule whose implementation showed no download."""
    if (hasattr(ctx.attr, "sha256") or hasattr(ctx.attr, "integrity")) and _urls(ctx) != []:
        _extract(ctx)
        ctx.execute(what = "a rule that could not be followed")

# Stands for a rule that MODULE.bazel.lock names and whose file is not read.
_unread_rule = repository_rule(_nothing)

_HOSTS = [
    _partly_known(environ = _ENVIRONMENT, name = name, arch = arch)
    for name, arch in [
        ("linux", "amd64"),
        ("linux", "aarch64"),
        ("mac os x", "aarch64"),
        ("mac os x", "x86_64"),
        ("windows 11", "amd64"),
    ]
]

def _http_file(ctx):
    _download(ctx, "file/" + ctx.attr.downloaded_file_path)
    ctx.file("file/BUILD", _FILEGROUP % repr(ctx.attr.downloaded_file_path))

_FILEGROUP = 'filegroup(name = "file", srcs = [%s], visibility = ["//visibility:public"])\n'

http_file = repository_rule(
    _http_file,
    attrs = _DOWNLOAD | {"downloaded_file_path": attr.string(default = "downloaded")},
)

_JAVA = "the Java targets that its rule writes"

def _http_jar(ctx):
    _download(ctx, "jar/" + ctx.attr.downloaded_file_name)
    ctx.execute(what = _JAVA)

http_jar = repository_rule(
    _http_jar,
    attrs = _DOWNLOAD | {"downloaded_file_name": attr.string(default = "downloaded.jar")},
)

def _git_repository(ctx):
    given = ctx.attr
    submodules = "all" if given.recursive_init_submodules else "top" if given.init_submodules else ""
    ctx._clone(given.remote, given.commit, given.tag or given.branch, given.strip_prefix, submodules)
    _change(ctx)

_GIT = _CHANGES | _strings("remote", "commit", "tag", "branch") | {
    "init_submodules": attr.bool(),
    "recursive_init_submodules": attr.bool(),
}

git_repository = repository_rule(_git_repository, attrs = _GIT)
new_git_repository = repository_rule(_git_repository, attrs = _GIT)

def _local_repository(ctx):
    ctx.symlink(ctx.workspace_root.get_child(ctx.attr.path), ".")

local_repository = repository_rule(_local_repository, attrs = _strings("path"))
new_local_repository = local_repository

_BAZEL_VERSION = _bazel_version()

native = _partly_known(
    android_ndk_repository = _nothing,
    android_sdk_repository = _nothing,
    bazel_version = _BAZEL_VERSION,
    bind = _nothing,
    existing_rule = lambda name: _existing_rules().get(name),
    existing_rules = _existing_rules,
    local_repository = local_repository,
    new_local_repository = local_repository,
    register_execution_platforms = _nothing,
    register_toolchains = _nothing,
)

def _jvm_import(ctx):
    ctx.download(ctx.attr.artifact_urls, "", ctx.attr.artifact_sha256)
    if ctx.attr.srcjar_urls:
        ctx.download(ctx.attr.srcjar_urls, "", ctx.attr.srcjar_sha256)
    ctx.execute(what = _JAVA)

jvm_import_external = repository_rule(
    _jvm_import,
    attrs = _strings("artifact_sha256", "srcjar_sha256") | {
        "artifact_urls": attr.string_list(),
        "srcjar_urls": attr.string_list(),
    },
)

def java_import_external(jar_urls, jar_sha256 = None, **kwargs):
    jvm_import_external(artifact_urls = jar_urls, artifact_sha256 = jar_sha256, **kwargs)

def aar_import_external(aar_urls, aar_sha256 = None, **kwargs):
    jvm_import_external(artifact_urls = aar_urls, artifact_sha256 = aar_sha256, **kwargs)

def convert_artifact_coordinate_to_urls(artifact, server_urls, packaging):
    """The artifact is group:id[:packaging[:classifier]]:version."""
    parts = artifact.split(":")
    file = "-".join([parts[1], parts[-1]] + parts[3:-1]) + "." + (parts[2:-1] + [packaging])[0]
    path = "/".join([parts[0].replace(".", "/"), parts[1], parts[-1], file])
    return [server.removesuffix("/") + "/" + path for server in server_urls]

def jvm_maven_import_external(artifact, server_urls, fetch_sources = False, **kwargs):
    if fetch_sources:
        parts = artifact.split(":")
        sources = ":".join(parts[:2] + ["jar", "sources", parts[-1]])
        kwargs["srcjar_urls"] = convert_artifact_coordinate_to_urls(sources, server_urls, "jar")
    urls = convert_artifact_coordinate_to_urls(artifact, server_urls, "jar")
    jvm_import_external(artifact_urls = urls, **kwargs)

def aar_maven_import_external(artifact, server_urls, aar_sha256 = None, **kwargs):
    urls = convert_artifact_coordinate_to_urls(artifact, server_urls, "aar")
    aar_import_external(urls, aar_sha256, **kwargs)

def _archive_override(urls = [], **kwargs):
    http_archive(urls = [urls] if type(urls) == "string" else urls, **kwargs)

_OVERRIDES = {
    "archive_override": _archive_override,
    "git_override": git_repository,
    "local_path_override": local_repository,
}

def _registry_module(name, source, settings, locate, **override):
    """Declares a module from its source.json and its registry's bazel_registry.json.

    `locate` gives the URL or label of a file in the module's folder of the registry.
    """
    kind = source.get("type", "archive")
    overlay = source.get("overlay", {})
    changes = dict(
        name = name,
        strip_prefix = source.get("strip_prefix"),
        remote_patches = {
            locate("patches/" + file, integrity): integrity
            for file, integrity in source.get("patches", {}).items()
        },
        remote_patch_strip = int(source.get("patch_strip") or 0),
        remote_file_urls = {path: [locate("overlay/" + path, overlay[path])] for path in overlay},
        remote_file_integrity = overlay,
        remote_module_file_urls = [locate("MODULE.bazel")],
        **override
    )
    if kind == "archive":
        url = source["url"]
        mirrors = [m.removesuffix("/") + "/" + url.split("://")[-1] for m in settings.get("mirrors", [])]
        urls = mirrors + [url] + source.get("mirror_urls", [])
        http_archive(urls = urls, integrity = source.get("integrity"), **changes)
    elif kind == "git_repository":
        pin = {key: source.get(key) for key in ("remote", "commit", "tag", "init_submodules")}
        git_repository(**(pin | changes))
    elif kind != "local_path":
        fail("the registry gives %s a source of the unknown type %s" % (name, kind))
