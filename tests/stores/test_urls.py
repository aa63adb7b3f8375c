import subprocess
import sys
import traceback

import pytest

from heelwork.stores import open_store


@pytest.mark.parametrize(
    ("url", "hint"),
    [
        ("", "memory://"),
        ("sessions.db", "sqlite:///FILE"),
        ("postgres://me:hunter2@127.0.0.1/db", "redis://"),
        ("sqlite://sessions.db", "names a file"),
        ("sqlite:///", "names a file"),
        ("sqlite:///:memory:", "names a file"),
        ("sqlite:///a.db?key=hunter2", "synchronous"),
        ("redis://", "HOST"),
        ("redis://:hunter2", "HOST"),
        ("redis://me:hunter2/x@127.0.0.1", "Percent-encode"),
        ("redis://me:hunter2#x@127.0.0.1", "Percent-encode"),
        ("redis://me:hunter2?x@127.0.0.1", "Percent-encode"),
        ("redis://:hunter2@127.0.0.1:99999", "PORT"),
        ("redis://:hunter2@127.0.0.1/first", "number"),
        ("redis://:hunter2@127.0.0.1:1,127.0.0.1:2", "Several"),
        ("redis://127.0.0.1?password=hunter2", "unknown option"),
        ("redis://:hunter2@127.0.0.1?ssl_ca_certs=ca.pem", "with rediss"),
        ("redis://:hunter2@127.0.0.1?durable=no", "true or false"),
        ("rediss://:hunter2@127.0.0.1?ssl_ca_certs=absent.pem", "does not exist"),
        ("redis+ring://:hunter2@127.0.0.1", "cluster"),
        ("redis+sentinel://:hunter2@127.0.0.1", "names the master"),
        ("redis+cluster://:hunter2@127.0.0.1/1", "only database 0"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, hint):
    with pytest.raises(ValueError, match=hint) as caught:
        open_store(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_opening_touches_nothing_and_imports_only_its_own_backend(tmp_path):
    code = "import sys, heelwork.stores as s; s.open_store('sqlite:///new/a.db'); print('redis' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "False\n"
    assert list(tmp_path.iterdir()) == []
