import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveadent.errors import InputError
from foveadent.pacs.config import Config, read_config
from foveadent.pacs.destination import Peer, parse_destination


def test_a_configuration_as_windows_saves_it(tmp_path):
    file = tmp_path / "node.toml"
    file.write_bytes(b'\xef\xbb\xbfspool = "queue"\r\nport = 104\r\nkeep_delivered_days = 2\r\n')
    assert read_config(file, port=105, host=None) == Config(
        spool=tmp_path / "queue", port=105, keep_delivered_days=2
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("prot = 1", "Did you mean port"),
        ("port = '1'", "must be a number"),
        ("allow = 'A@1'", "a list"),
        ("workers = 0", "from 1 to 64"),
        ("metrics_port = 70000", "from 0 to 65535"),
        ("workers = true", "workers must be a number"),
        ("keep_delivered_days = nan", "keep_delivered_days must be a number"),
        ("send_with_tls = 'yes'", "send_with_tls must be true or false"),
        ("umask = 77", "umask must be text in quotes"),
        ("spool = 1", "spool must be text in quotes"),
        ('spool = "a\\u0000"', "spool must be text in quotes"),
        ("modalities = ['DX', 1]", "modalities must be a list of texts"),
        ("[allow]", "allow must be a list of texts"),
        ("port 1", "not valid TOML"),
        pytest.param("port = " + "9" * 5000, "not valid TOML", id="absurd"),
    ],
)
def test_a_bad_configuration_names_the_cause(tmp_path, line, cause):
    (tmp_path / "node.toml").write_text(line)
    with pytest.raises(InputError, match=cause) as refusal:
        read_config(tmp_path / "node.toml")
    assert refusal.value.code == "bad-settings"


def test_the_example_shows_every_setting_and_is_read(tmp_path):
    example = Path(__file__).parents[2] / "deploy/pacs.toml"
    (whole := tmp_path / "a.toml").write_text(
        re.sub(r"^# (?=\w+ = |\[\[)", "", example.read_text(), flags=re.M)
    )
    assert read_config(whole).model_fields_set == Config.model_fields.keys()
    assert read_config(example).destination() == Peer("ARCHIVE", "127.0.0.1", 4242)


@given(
    st.text("AE@[]:1.6h/ \\", max_size=24)
    | st.from_regex(r"https?://[\[a:@1]{0,6}", fullmatch=True)
)
def test_any_address_is_parsed_or_refused(text):
    with suppress(InputError):
        peer = parse_destination(text)
        assert not isinstance(peer, Peer) or (0 < peer.port < 65536 and 0 < len(peer.title) <= 16)
