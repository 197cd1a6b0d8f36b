"""Downloads: one request at a time, within robots.txt, and through a cache."""

import hashlib
import ipaddress
import json
import os
import re
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import platformdirs
import requests
from protego import Protego

import descant
from descant import files, formats, limits, progress
from descant.corpus import archives
from descant.errors import DescantError, warn

_AGENT = "Descant"
_FRESH_SECONDS = 24 * 3600  # after that, the server is asked whether the file has changed
_ROBOTS_BYTES = 500 * 1024  # what RFC 9309 asks a crawler to read
_META_CHARSET = re.compile(rb"""<meta\s[^<>]*?charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class Download:
    """A file in the cache."""

    path: str
    name: str
    url: str
    """Where the redirects ended, without a password."""
    charset: str | None
    """The encoding of a web page, and None for any other file."""


def cache_folder() -> Path:
    """Where downloads are kept: `DESCANT_CACHE`, or the system's place for caches."""
    return Path(os.environ.get("DESCANT_CACHE") or platformdirs.user_cache_dir("descant"))


def shown(url: str) -> str:
    """`url` for messages and manifests: readable, and without a password or a query's token."""
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("#")[0].partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{unquote(path)}"


def file_name(url: str) -> str:
    """The name of the file at `url`. A script may have it at the end of its query."""
    parts = urlsplit(url)
    name = unquote(parts.path).rpartition("/")[2]
    asked = unquote(parts.query.rpartition("=")[2]).rpartition("/")[2]
    return asked if is_music(asked) and not is_music(name) else name


def is_music(name: str) -> bool:
    """Whether `name` is that of a score or an archive."""
    return name.lower().endswith((*formats.READERS, *archives.SUFFIXES))


class _CheckedSession(requests.Session):  # type: ignore[misc]
    """A session that passes the address of each request, redirects included, to `check`."""

    def __init__(self, check: Callable[[str], None]) -> None:
        super().__init__()
        self.check, self.max_redirects = check, limits.REDIRECTS

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        self.check(request.url)
        return super().send(request, **options)


class Fetcher:
    """Fetches the address that a user gave, and what its page links to."""

    def __init__(self, url: str) -> None:
        self.start = url
        self.session = _CheckedSession(self._before_request)
        self.crawling = False
        self.session.headers["User-Agent"] = f"{_AGENT}/{descant.__version__}"
        self.robots: dict[tuple[str, str], Protego | str] = {}
        self.last_request = 0.0

    def fetch(self, url: str) -> Download:
        """The file at `url`. An error's message is the cause alone."""
        key = hashlib.sha256(url.encode(errors="replace")).hexdigest()[:32]
        body, record = (cache_folder() / "downloads" / f"{key}{end}" for end in ("", ".json"))
        known: dict[str, str] = {}
        with suppress(OSError, ValueError):
            known = json.loads(record.read_bytes()) if body.is_file() else {}
        age = time.time() - record.stat().st_mtime if known else None
        if age is None or not 0 <= age < _FRESH_SECONDS or known["charset"]:
            try:
                known = self._download(url, body, known)
                files.write_bytes(record, json.dumps(known).encode())
            except (requests.RequestException, ValueError) as error:
                if not known:
                    raise DescantError(_cause(error)) from error
                warn(f"cannot reach {shown(url)}, so its cached copy is used.")
        return Download(str(body), known["name"], known["url"], known["charset"] or None)

    def _download(self, url: str, body: Path, known: dict[str, str]) -> dict[str, str]:
        asked = {"If-None-Match": known.get("etag"), "If-Modified-Since": known.get("modified")}
        # robots.txt speaks to crawlers, and not to a user who names one file.
        crawling = url != self.start or not is_music(file_name(url))
        with self._get(url, {k: v for k, v in asked.items() if v}, crawling) as response:
            if response.status_code == 304 and known:
                return known
            if response.status_code != 200:
                status = f"{response.status_code} {response.reason}"
                raise DescantError(f"the server answered {status}. Check the address.")
            headers = Message()
            for header in ("Content-Type", "Content-Disposition"):
                headers[header] = response.headers.get(header, "")
            names = [file_name(url), file_name(response.url), headers.get_filename("")]
            name = next(filter(is_music, names), names[0]).replace("\\", "/").rpartition("/")[2]
            is_page = "html" in headers.get_content_type() and not is_music(name)
            limit = limits.DOWNLOAD_BYTES if archives.is_archive(name) else limits.FILE_BYTES
            _save(response, body, name, limit)
        parts = urlsplit(response.url)
        return {
            "name": name or "download",
            "url": parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl(),
            "charset": (headers.get_content_charset() or _meta_charset(body)) if is_page else "",
            "etag": response.headers.get("ETag", ""),
            "modified": response.headers.get("Last-Modified", ""),
        }

    def _get(self, url: str, headers: dict[str, str], crawling: bool) -> requests.Response:
        """The last response of a chain of redirects, each of which has passed the checks."""
        outer, self.crawling = self.crawling, crawling  # robots.txt is fetched within a request
        try:
            return self.session.get(
                url,
                headers=headers,
                stream=True,
                timeout=limits.SERVER_SILENCE_SECONDS,
                hooks={"response": self._after_response},
            )
        except requests.TooManyRedirects as error:
            raise DescantError(
                f"it redirects more than {limits.REDIRECTS} times. Check the address."
            ) from error
        finally:
            self.crawling = outer

    def _before_request(self, url: str) -> None:
        self._check_address(url)
        if self.crawling:
            self._obey_robots(url)

    def _after_response(self, response: requests.Response, **_: object) -> None:
        self.last_request = time.monotonic()
        if response.is_redirect:
            response.close()  # or else the session reads its whole body, however long

    def _check_address(self, url: str) -> None:
        """A page must not make Descant call at the user's own machine or network."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise DescantError("it leads to no http or https address. Check the address.")
        start = requests.Request("GET", self.start).prepare().url  # with its host in IDNA
        if parts.hostname != urlsplit(start).hostname:
            with suppress(OSError):  # behind a proxy, names may not resolve here
                found = socket.getaddrinfo(parts.hostname, None)
                if not all(ipaddress.ip_address(each[4][0]).is_global for each in found):
                    raise DescantError(
                        f"it leads to {parts.hostname}, a private address on another host. "
                        "If you trust it, give that address itself."
                    )

    def _obey_robots(self, url: str) -> None:
        parts = urlsplit(url)
        site = parts.scheme, parts.netloc.rpartition("@")[2]
        if site not in self.robots:
            with self._get(urljoin(url, "/robots.txt"), {}, crawling=False) as response:
                text = b""
                for block in response.iter_content(2**16) if response.ok else ():
                    if len(text := text + block) > _ROBOTS_BYTES:
                        break
            # RFC 9309: a missing file allows everything, and a failing one nothing.
            failing = response.status_code >= 500 or response.status_code == 429
            cause = f"the site's robots.txt answers {response.status_code}. Try again later."
            parsed = Protego.parse(text.decode("utf-8-sig", "replace"))
            self.robots[site] = cause if failing else parsed
        if isinstance(rules := self.robots[site], str):
            raise DescantError(rules)
        if not rules.can_fetch(url, _AGENT):
            raise DescantError("the site's robots.txt forbids it. Ask the site for the files.")
        if (delay := rules.crawl_delay(_AGENT) or 0) > limits.CRAWL_DELAY_SECONDS:
            raise DescantError(f"the site's robots.txt asks for {delay:g} s between requests.")
        time.sleep(max(self.last_request + delay - time.monotonic(), 0))

    def links(self, page: Download) -> list[str]:
        """The addresses of the scores and archives that `page` links to, each once."""
        parser = _Links(page.url)
        data = files.read_bytes(page.path)
        try:
            parser.feed(data.decode(page.charset or "utf-8", "replace"))
        except (LookupError, AssertionError) as error:
            raise DescantError(
                f"the page is unreadable ({error}). Give the files' URLs."
            ) from error
        return list(parser.found)


class _Links(HTMLParser):
    def __init__(self, base: str) -> None:
        super().__init__()
        self.base = base
        self.found: dict[str, None] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("a", "area", "base") and (href := dict(attrs).get("href")):
            with suppress(ValueError):
                url = urldefrag(urljoin(self.base, href.strip())).url
                if tag == "base":
                    self.base = url
                elif urlsplit(url).scheme in ("http", "https") and is_music(file_name(url)):
                    self.found[url] = None


def _meta_charset(page: Path) -> str:
    """The encoding that a page names in a `<meta>` tag of either form, or else UTF-8."""
    found = _META_CHARSET.search(files.read_bytes(page))
    return found[1].decode() if found else "utf-8"


def _save(response: requests.Response, path: Path, name: str, limit: int) -> None:
    stated = response.headers.get("Content-Length", "")
    total, done = int(stated) if stated.isdecimal() else None, 0
    too_large = DescantError(
        f"it is larger than the limit of {limit // limits.MIB:,} MiB. Ask for it in parts."
    )
    if (total or 0) > limit:
        raise too_large
    with files.atomic(path) as scratch, open(scratch, "wb") as file:
        try:
            for block in response.iter_content(2**18):
                if (done := done + len(block)) > limit:
                    raise too_large
                file.write(block)
                if done > limits.MIB:
                    progress.report(f"Downloading {name}", done, total)
        except requests.RequestException as error:  # an OSError, but not the disk's
            raise DescantError("the download broke off. Try again.") from error


def _cause(error: BaseException) -> str:
    """What went wrong at the bottom. The layers above it quote the whole address."""
    if isinstance(error, ValueError):
        return "it is not a valid address. Check it."
    while (below := error.__cause__ or error.__context__) is not None:
        error = below
    return f"{getattr(error, 'strerror', None) or error}. Check the address and the connection."
