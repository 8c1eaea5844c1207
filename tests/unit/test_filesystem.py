"""filesystem.py protects existing files, and no other module of the package writes a file."""

import ast
import os
import stat
from pathlib import Path

import pytest

from rf_teach import filesystem, language
from rf_teach.filesystem import copy_directory, save_new, write_directory, write_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes and symbolic links")

PACKAGE = Path(filesystem.__file__).parent
WRITING_METHODS = {"write_text", "write_bytes", "touch", "hardlink_to", "symlink_to", "tofile"}
WRITING_METHODS |= {"copy_into", "move_into", "to_excel", "to_pickle", "to_parquet", "ExcelWriter"}
WRITING_FUNCTIONS = ("shutil.copy", "shutil.move", "os.open", "os.rename", "os.replace", "np.save")
WRITING_FUNCTIONS += ("json.dump(", "pickle.dump(", "joblib.dump(", "nbformat.write(")
# These write a file only when their first argument is not a buffer.
BUFFER_METHODS = {"to_csv", "to_json", "savefig", "Workbook"}


def is_direct_write(call):
    name = ast.unparse(call.func).rpartition(".")[2]
    if name in WRITING_METHODS or ast.unparse(call).startswith(WRITING_FUNCTIONS):
        return True
    arguments = [ast.unparse(argument) for argument in call.args[:1]]
    if arguments == ["buffer"]:
        return False
    if name in BUFFER_METHODS:
        is_override = ast.unparse(call).startswith("super()")  # matplotlib's own Figure.savefig.
        return bool(arguments) and not is_override
    if name in ("open", "ZipFile"):
        arguments = [*call.args, *(k.value for k in call.keywords if k.arg == "mode")]
        modes = [set(str(node.value)) for node in arguments if isinstance(node, ast.Constant)]
        return any(mode <= set("rwxabt+") and mode & set("wxa+") for mode in modes)
    return False


def find_direct_writes(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return [ast.unparse(call) for call in calls if is_direct_write(call)]


def test_only_filesystem_module_writes_files():
    writers = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if find_direct_writes(path.read_text(encoding="utf-8"))
    }
    assert writers == {"filesystem.py"}


@pytest.mark.parametrize(
    "source",
    [
        "open(p, 'xb')",
        "p.open(mode='a')",
        "p.write_text(t)",
        "t.to_csv(p)",
        "shutil.copytree(a, b)",
    ],
)
def test_find_direct_writes_detects_write(source):
    assert find_direct_writes(source) == [source]


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


WRITERS = {
    "write_file": lambda path: write_file(path, b"new"),
    "write_directory": lambda path: write_directory(path, {"a": b"new"}),
    "save_new": lambda path: save_new({path.with_name("other"): b"new", path: b"new"}),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("kind", ["file", "directory", pytest.param("link", marks=posix_only)])
def test_existing_path_is_never_replaced(writer, kind, tmp_path):
    path = tmp_path / "mine"
    create = {"file": path.touch, "directory": path.mkdir, "link": lambda: path.symlink_to("gone")}
    create[kind]()
    before = path.lstat()
    with pytest.raises(FileExistsError, match="mine already exists"):
        WRITERS[writer](path)
    assert (list(tmp_path.iterdir()), path.lstat()) == ([path], before)


def test_save_new_keeps_file_that_appears_during_the_call(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: (tmp_path / "b").write_text("theirs"))
    with pytest.raises(FileExistsError):
        save_new({tmp_path / "a": b"ours", tmp_path / "b": b"ours"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "theirs"}


@posix_only
def test_save_new_restricts_private_file_that_is_already_saved(tmp_path):
    key = tmp_path / "key"
    key.write_text("answers")
    key.chmod(0o644)
    save_new({key: b"answers"}, private=[key])
    assert get_mode(key) == 0o600


@posix_only
def test_write_file_overwrites_target_of_link_and_keeps_it_private(tmp_path):
    target = tmp_path / "target"
    write_file(target, b"old", mode=0o600)
    link = tmp_path / "link"
    link.symlink_to(target)
    write_file(link, b"new", overwrite=True)
    assert (link.is_symlink(), target.read_text(), get_mode(target)) == (True, "new", 0o600)


@posix_only
def test_copy_directory_keeps_permissions_and_skips_dangling_link(tmp_path):
    source = tmp_path / "source"
    source.mkdir(0o700)
    write_file(source / "token", b"secret", mode=0o600)
    (source / "link").symlink_to("gone")
    copy_directory(source, tmp_path / "copy")
    [file] = (tmp_path / "copy").iterdir()
    assert (file.read_text(), get_mode(file), get_mode(file.parent)) == ("secret", 0o600, 0o700)


def test_error_names_destination_in_current_language(tmp_path, request):
    request.addfinalizer(lambda: language.set_language("en"))
    language.set_language("zh")
    path = tmp_path / "absent/tree.png"
    with pytest.raises(FileNotFoundError, match="文件夹不存在") as caught:
        write_file(path, b"")
    assert caught.value.filename == str(path)
