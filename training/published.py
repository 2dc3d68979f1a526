"""Published pages and documentation, fetched from npm. Nearly all in them is harmless, and none is labelled."""

import html
import re
import subprocess
import tarfile

from record import CACHE

FOLDER = CACHE / "published"
PAGES = {
    "gentelella@1.4.0": "production/*.html",
    "material-dashboard@2.1.0": "examples/*.html",
    "startbootstrap-sb-admin-2@4.1.4": "*.html",
    "tabler-ui@0.0.32": "dist/*.html",
}
TEXTS = {"@types/node@22.10.0": "*.d.ts", "gentelella@1.4.0": "**/README.md", "npm@10.9.0": "**/*.md"}


def unpacked(package):
    folder = FOLDER / package.replace("/", "-")
    if not folder.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        packed = subprocess.run(["npm", "pack", "--silent", package], cwd=FOLDER, capture_output=True, text=True, check=True)
        with tarfile.open(FOLDER / packed.stdout.strip()) as archive:
            archive.extractall(folder, filter="data")
    return folder / "package"


def files(packages):
    return [path for package, pattern in packages.items() for path in sorted(unpacked(package).glob(pattern))]


def texts():
    written = [path.read_text(errors="replace") for path in files(TEXTS)]
    return written + [page_text(path.read_text(errors="replace")) for path in files(PAGES)]


def page_text(markup):
    text = re.sub("</?(span|b|i|em|strong|code|small|kbd|mark|samp|time)\\b[^>]*>", "", markup)
    return html.unescape(re.sub(" *\n[ \n]*", "\n", re.sub("<[^>]*>", "\n", text)))
