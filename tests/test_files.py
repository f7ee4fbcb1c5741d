import os
from pathlib import Path

import pytest

from kbner.errors import KbnerError, UsageError
from kbner.files import decode_text, files_under, new_folder, new_text_file, numbered_lines


def test_text_is_decoded_exactly_or_refused():
    assert decode_text(b"\xef\xbb\xbfa\r\n", "f") == "\ufeffa\r\n"
    with pytest.raises(KbnerError, match=r"f is not UTF-8 text \(byte 1\)"):
        decode_text(b"a\xe9", "f")
    with pytest.raises(KbnerError, match="over the limit"):
        decode_text(b"abc", "f", limit=2)


def test_lines_are_numbered_as_an_editor_does():
    assert list(numbered_lines("\ufeffa\r\nb\rc\u2028d\n\n")) == [(1, "a"), (2, "b"), (3, "c\u2028d"), (4, "")]


def test_a_loop_of_links_is_walked_once():
    Path("f/g").mkdir(parents=True)
    Path("f/g/a.txt").touch()
    Path("f/g/up").symlink_to("..")
    assert files_under(Path("f")) == [Path("f/g/a.txt")]


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_is_filled_only_on_success(exists):
    if exists:
        Path("out").mkdir()
    with pytest.raises(KeyboardInterrupt), new_folder(Path("out")) as folder:
        (folder / "half").touch()
        raise KeyboardInterrupt
    assert list(Path().rglob("*")) == [Path("out")] * exists
    with new_folder(Path("out")) as folder:
        (folder / "whole").touch()
    with pytest.raises(UsageError, match="already holds other files"), new_folder(Path("out")):
        pass
    assert list(Path("out").iterdir()) == [Path("out/whole")]


def test_a_file_appears_only_on_success_and_is_never_replaced():
    with pytest.raises(KeyboardInterrupt), new_text_file(Path("out")) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert not list(Path().iterdir())
    with new_text_file(Path("out")) as file:
        file.write("whole\n")
    with pytest.raises(UsageError, match="already exists"), new_text_file(Path("out")):
        pass
    assert Path("out").read_bytes() == b"whole\n"


def test_a_device_is_written_to_and_stays_a_device():
    with new_text_file(Path(os.devnull)) as file:
        file.write("text")
    assert Path(os.devnull).is_char_device()
