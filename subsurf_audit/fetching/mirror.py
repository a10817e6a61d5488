"""Downloads files from one HTTP mirror. urllib3 retries requests, and a transfer that breaks off is resumed."""

from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from threading import Event
from typing import BinaryIO

import requests
import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError

from subsurf_contracts.errors import InputError

_TIMEOUT_SECONDS = (15, 60)  # to connect, and between two reads
_FIRST_WAIT_SECONDS = 1.0  # urllib3 doubles it for each retry, but makes the first one at once
_LONGEST_WAIT_SECONDS = 60.0
_MAX_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 16
_RETRIED_STATUSES = {408, 429, 500, 502, 503, 504}


class DownloadError(InputError):
    """A file could not be downloaded."""


class NotOnMirrorError(DownloadError):
    """The mirror answers, and has no such file."""


class _BrokenTransferError(DownloadError):
    """The mirror accepted the request, but what it sent is cut short or damaged."""


class Mirror:
    """Connections to a mirror, shared by ``workers`` threads."""

    def __init__(self, url: str, *, workers: int, retries: int) -> None:
        if not url.lower().startswith(("https://", "http://")):
            raise InputError(f"The mirror {url!r} is not an http:// or https:// address.")
        self._root = url.rstrip("/").removesuffix("/idx")  # on Amazon S3, dac/ is beside the index's folder
        self._closed = Event()
        self._retry = _retry_policy(retries, self._closed)
        self._session = requests.Session()
        self._session.headers.update({"User-Agent": "subsurf-audit", "Accept-Encoding": "identity"})
        for scheme in ("https://", "http://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=workers, max_retries=self._retry))

    def close(self) -> None:
        """Make the downloads under way give up, and drop the connections."""
        self._closed.set()
        self._session.close()

    def download(self, name: str, path: Path, *, check: Callable[[Path], None] | None = None) -> None:
        """Write the whole of the mirror's file ``name`` to ``path``, or raise ``DownloadError``.

        ``check`` raises ``InputError`` unless the content is whole. Without one, the mirror must state where the file
        ends, since a dropped connection would otherwise look like its end.
        """
        resume: dict[str, str] = {}
        retry = self._retry
        with path.open("wb") as file:
            while True:  # urllib3 retries only until the headers have come, so a bad body is handed back to it
                try:
                    self._transfer(name, file, resume, need_length=check is None)
                    file.flush()
                    resume.clear()
                    return _require_whole(check, path)
                except _BrokenTransferError as error:
                    try:
                        retry = retry.increment(error=error)
                    except MaxRetryError:
                        raise error from None
                    retry.sleep()

    def _transfer(self, name: str, file: BinaryIO, resume: dict[str, str], *, need_length: bool) -> None:
        """One request. ``resume`` keeps the version that ``file`` holds the start of, so that two are never joined."""
        headers = {"Range": f"bytes={file.tell()}-", **resume} if resume and file.tell() else {}
        try:
            with self._session.get(
                f"{self._root}/{name}", headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
            ) as response:
                _seek_for_body(response, file, resume)
                if need_length and response.raw.length_remaining is None and not response.raw.chunked:
                    raise DownloadError("the mirror does not state its length, so a cut copy would look whole")
                for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=False):
                    if self._closed.is_set():
                        raise DownloadError("stopped")
                    if max(file.tell(), response.raw.length_remaining or 0) > _MAX_BYTES:
                        raise DownloadError(f"it is over the limit of {_MAX_BYTES >> 30} GiB")
                    file.write(chunk)
        except requests.RequestException as error:
            raise DownloadError(f"the request failed: {_first_cause(error)}") from error
        except HTTPError as error:
            raise _BrokenTransferError(f"the connection failed: {_first_cause(error)}") from error


def _retry_policy(retries: int, closed: Event) -> urllib3.Retry:
    class InterruptibleRetry(urllib3.Retry):
        """Waits for a minute at most, and not once ``closed`` is set, so that Ctrl-C does not wait for the workers."""

        def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
            seconds = self.get_backoff_time()
            with suppress(InvalidHeader):
                seconds = (response and self.get_retry_after(response)) or seconds
            if closed.wait(min(seconds, _LONGEST_WAIT_SECONDS)):
                raise DownloadError("stopped")

    return InterruptibleRetry(
        retries, status_forcelist=_RETRIED_STATUSES, backoff_factor=_FIRST_WAIT_SECONDS, raise_on_status=False
    )


def _seek_for_body(response: requests.Response, file: BinaryIO, resume: dict[str, str]) -> None:
    """Make ``file`` ready for the body of ``response``, or raise what its status means."""
    status, headers = response.status_code, response.headers
    if status == HTTPStatus.OK:
        file.seek(0)
        file.truncate()
        resume.clear()
        strong_tag = "" if headers.get("ETag", "").startswith("W/") else headers.get("ETag")
        if version := strong_tag or headers.get("Last-Modified"):
            resume["If-Range"] = version
    elif status != HTTPStatus.PARTIAL_CONTENT or not _continues(headers.get("Content-Range", ""), file.tell()):
        cause = f"the mirror answered HTTP {status}"
        if status in (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
            resume.clear()
            raise _BrokenTransferError(cause)
        raise (NotOnMirrorError if status == HTTPStatus.NOT_FOUND else DownloadError)(cause)


def _continues(content_range: str, offset: int) -> bool:
    total = content_range.rpartition("/")[2]
    return total.isdecimal() and content_range == f"bytes {offset}-{int(total) - 1}/{total}"


def _require_whole(check: Callable[[Path], None] | None, path: Path) -> None:
    try:
        if check:
            check(path)
    except InputError as error:
        raise _BrokenTransferError(str(error).replace(str(path), "the download").partition(". ")[0]) from error


def _first_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error)
