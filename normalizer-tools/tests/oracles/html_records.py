"""Prints the address and the decoded body of each HTML response that warcio finds in an archive."""

import json
import sys

from warcio.archiveiterator import ArchiveIterator  # type: ignore[import-untyped]

with open(sys.argv[1], "rb") as archive:
    for record in ArchiveIterator(archive):
        if record.rec_type == "response" and "html" in record.http_headers.get_header("Content-Type", ""):
            url = record.rec_headers.get_header("WARC-Target-URI")
            print(json.dumps({"url": url, "body": list(record.content_stream().read())}))
