import os
import shutil
import time

import pytest

import descant
from descant import DescantError, DescantWarning, limits
from descant.corpus import read_pieces, web


def names(url):
    return [piece.name for piece in read_pieces(url)]


def page(site, *links):
    anchors = "".join(f'<p><A HREF="{link}">link</a>' for link in links)
    (site.root / "index.html").write_text(anchors, "utf-8")
    return site.url + "/index.html"


def test_a_file_is_downloaded_once(site, heap):
    heap("a b.mid", folder="site")

    assert names(site.url + "/a%20b.mid") == names(site.url + "/a%20b.mid") == ["a b.mid"]
    assert site.asked == ["/a%20b.mid"]


def test_an_old_copy_is_replaced_if_the_file_has_changed(site, song, monkeypatch):
    monkeypatch.setattr(web, "_FRESH_SECONDS", 0)
    for seed in (1, 2):
        descant.write(song(seed), site.root / "a.mid")
        os.utime(site.root / "a.mid", (time.time() + 10 * seed,) * 2)

        for _ in range(2):
            (score,) = descant.read_all(site.url + "/a.mid")
            assert score.tracks == song(seed).tracks


def test_a_page_gives_the_files_and_archives_that_it_links_to_and_no_more(site, heap):
    heap("a.mid", "é.mid", "deeper.mid", folder="site")
    shutil.make_archive(site.root / "set", "zip", heap("x.mid"))
    (site.root / "other.html").write_text('<a href="deeper.mid">')
    local = (site.root / "deeper.mid").as_uri()
    url = page(site, "a.mid", "/a.mid#top", "é.mid", "set.zip", "other.html", local, "http://[")

    assert names(url) == names(url) == ["a.mid", "é.mid", "set.zip/x.mid"]
    page_only = ["/robots.txt", "/index.html"]
    assert site.asked == [*page_only, "/a.mid", "/%C3%A9.mid", "/set.zip", *page_only]


def test_robots_txt_is_obeyed_with_wildcards_delays_and_across_redirects(site, heap):
    heap("a.mid", "private/b.mid", "c-draft.mid", folder="site")
    rules = "User-agent: *\nCrawl-delay: 0.05\nDisallow: /private/\nDisallow: /*-draft.mid$\n"
    (site.root / "robots.txt").write_text(rules)
    site.answers["/moved.mid"] = (302, {"Location": "/private/b.mid"}, b"")

    with pytest.warns(DescantWarning, match="robots.txt forbids") as warned:
        assert names(page(site, "a.mid", "private/b.mid", "c-draft.mid", "moved.mid")) == ["a.mid"]

    assert len(warned) == 3
    assert site.asked == ["/robots.txt", "/index.html", "/a.mid", "/moved.mid"]


@pytest.mark.parametrize(
    "answer",
    [(200, {}, b"User-agent: descant\nDisallow: /"), (503, {}, b"")],
    ids=["no", "failing"],
)
def test_a_forbidden_page_is_not_fetched(site, answer):
    site.answers["/robots.txt"] = answer

    with pytest.raises(DescantError, match=r"robots\.txt"):
        names(page(site, "a.mid"))
    assert site.asked == ["/robots.txt"]


def test_a_page_cannot_send_us_to_another_private_host(site, heap):
    heap("a.mid", "b.mid", folder="site")
    under_another_name = f"http://localhost:{site.server_port}/b.mid"

    with pytest.warns(DescantWarning, match="a private address"):
        assert names(page(site, "a.mid", under_another_name)) == ["a.mid"]
    assert "/b.mid" not in site.asked


def test_a_script_names_its_file_in_a_header_or_its_query(site, heap):
    data = (heap("a.mid") / "a.mid").read_bytes()
    site.answers["/get?id=1"] = (200, {"Content-Disposition": 'inline; filename="../t.mid"'}, data)
    site.answers["/get.php?f=u.abc"] = (200, {}, b"X:1\nK:C\nCDEF|")

    assert names([site.url + "/get?id=1", site.url + "/get.php?f=u.abc"]) == ["t.mid", "u.abc"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((404, {}, b""), "answered 404"),
        ((200, {"Content-Length": "900"}, b"MThd"), "broke off"),
        ((200, {}, bytes(5000)), "larger than the limit"),
        ((302, {"Location": "/a.mid?token=secret"}, b""), "redirects more than"),
    ],
    ids=["missing", "cut", "large", "circle"],
)
def test_a_failed_download_says_why_caches_nothing_and_shows_no_secret(
    site, monkeypatch, answer, message
):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    site.answers["/a.mid?token=secret"] = answer

    with pytest.raises(DescantError, match=message) as error:
        names(site.url.replace("//", "//me:secret@") + "/a.mid?token=secret")

    assert "secret" not in str(error.value)
    assert not [path for path in web.cache_folder().rglob("*") if path.is_file()]


def test_the_cache_serves_when_the_site_is_gone(site, heap):
    heap("a.mid", folder="site")
    names(url := page(site, "a.mid"))
    site.shutdown()
    site.server_close()

    with pytest.warns(DescantWarning, match="cached copy"):
        assert names(url) == ["a.mid"]
    with pytest.raises(DescantError, match="refused"):
        names(site.url + "/b.mid")


def test_a_cookie_that_a_redirect_sets_is_sent_on(site, song):
    descant.write(song(1), site.root / "real.mid")
    site.answers["/a.mid"] = 302, {"Location": "/real.mid", "Set-Cookie": "pass=1"}, b""

    assert len(list(descant.read_all(f"{site.url}/a.mid"))) == 1
    assert site.cookies == [None, "pass=1"]


def test_a_redirect_may_have_utf_8_in_its_location(site, song):
    descant.write(song(1), site.root / "étude 曲.mid")
    site.answers["/a.mid"] = 302, {"Location": "/étude 曲.mid".encode().decode("latin-1")}, b""

    assert len(list(descant.read_all(f"{site.url}/a.mid"))) == 1


@pytest.mark.parametrize(
    ("meta", "encoding", "name"),
    [
        ('<meta charset="windows-1252">', "cp1252", "étude"),
        ("<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=Shift_JIS'>", "sjis", "曲"),
    ],
)
def test_a_page_may_name_its_charset_in_a_meta_tag(site, song, meta, encoding, name):
    descant.write(song(1), site.root / f"{name}.mid")
    (site.root / "index.html").write_text(f'{meta}<a href="{name}.mid">a</a>', encoding)

    assert [piece.name for piece in descant.corpus.read_pieces(site.url)] == [f"{name}.mid"]
