"""Only the user who started the studio can reach it."""

import stat
import sys
import urllib.error
import urllib.request

import pytest

from descant.studio import secret

expect = pytest.importorskip("playwright.sync_api").expect


def test_without_the_token_there_is_a_page_that_says_so_and_no_data(browser, server):
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{server.root}api/library")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.root)
        expect(page.locator("#trouble")).to_contain_text("Open the address that it printed")
        assert "intricate" not in page.content()

        page.goto(server.address)
        expect(page.locator("#song-files")).to_contain_text("intricate")
        assert (page.url, context.cookies()) == (server.root, [])


def test_the_token_outlasts_a_restart_and_is_in_no_command_line(browser, server, tmp_path):
    psutil = pytest.importorskip("psutil")
    program, arguments, token = tmp_path / "browser", tmp_path / "arguments", server.token
    script = f"import sys; open({str(arguments)!r}, 'w').write(' '.join(sys.argv[1:]) + '\\n')"
    program.write_text(f"#!{sys.executable}\n{script}\n")
    program.chmod(0o700)
    server.kill()
    server.start(BROWSER=str(program))

    with browser.new_context() as context:
        page = context.new_page()
        while not (arguments.exists() and arguments.read_text().endswith("\n")):
            page.wait_for_timeout(20)
        page.goto(arguments.read_text().strip(), wait_until="commit")
        expect(page.locator("#song-files")).to_contain_text("intricate")

    parent = psutil.Process(server.process.pid)
    family = [parent, *parent.children()]
    lines = [arguments.read_text(), *(str(each.as_dict(["cmdline"])) for each in family)]
    assert (server.token, [line for line in lines if token in line]) == (token, [])
    private = server.folder.parent / "state" / "descant" / "studio"
    modes = {stat.S_IMODE(path.stat().st_mode) for path in private.iterdir()}
    assert (stat.S_IMODE(private.stat().st_mode), modes) == (0o700, {0o600})


def test_a_token_that_is_exposed_or_damaged_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    first, path = secret.token(), secret.private_folder() / "token"
    assert secret.token() == first
    path.chmod(0o644)
    assert secret.token() != first
    path.write_text("")
    assert len(secret.token()) == len(first)
