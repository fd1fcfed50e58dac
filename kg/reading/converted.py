"""Older and other office formats, which LibreOffice converts into one that is read."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading.archives import COMPOUND_FILE_START, damaged, open_office_file
from guidegraph.kg.reading.encoding import decode

_USUAL_FOLDERS = (
    "/Applications/LibreOffice.app/Contents/MacOS",
    r"C:\Program Files\LibreOffice\program",
)
# A document must not run macros, nor pull in the files and addresses that it links to.
_PROFILE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item></oor:items>"""


def convert(data: bytes, suffix: str, target: str) -> bytes:
    """`target` is "pdf" or "xlsx". The reader's limits on time and memory cover LibreOffice too."""
    folders = os.pathsep.join([os.environ.get("PATH", ""), *_USUAL_FOLDERS])
    program = shutil.which("soffice", path=folders) or shutil.which("libreoffice")
    if program is None:
        raise ReadError(
            f"Reading {suffix} files needs LibreOffice. Install it from libreoffice.org or with "
            f"your package manager, or save the file as {target.upper()}."
        )
    kind = suffix[1:].upper()
    _refuse_junk(data, kind)
    with tempfile.TemporaryDirectory() as scratch:
        source, profile = Path(scratch, f"document{suffix}"), Path(scratch, "profile")
        source.write_bytes(data)
        (profile / "user").mkdir(parents=True)
        (profile / "user" / "registrymodifications.xcu").write_text(_PROFILE)
        options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
        subprocess.run(
            [program, *options, "--convert-to", target, "--outdir", scratch, source],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        result = source.with_suffix(f".{target}")
        if not result.exists():
            raise ReadError(
                "LibreOffice could not convert it. Check that it opens there without a password, "
                f"or save it as {target.upper()}."
            )
        return result.read_bytes()


def _refuse_junk(data: bytes, kind: str) -> None:
    """LibreOffice prints any bytes that it does not recognise as if they were text."""
    if data.startswith(b"PK"):
        open_office_file(data, kind)
    elif not data.lstrip().startswith((COMPOUND_FILE_START, b"{\\rtf")):
        try:
            decode(data)  # intranets serve web pages as .doc and .xls
        except ReadError as error:
            raise damaged(kind) from error
