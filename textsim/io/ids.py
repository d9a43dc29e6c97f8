"""Ids for the documents of one file: finding repeats, and making ids from content."""

from collections import Counter

import xxhash


class SeenIds:
    """Remembers where each id was first seen. It uses a few long strings: a dict takes 600 MB for 5 million rows."""

    def __init__(self) -> None:
        self._buckets: dict[int, str] = {}

    def add(self, id: str, location: str) -> str | None:
        """Record an id. Returns its earlier location if it is a repeat, and otherwise None."""
        slot = hash(id) & 0xFFFF
        bucket = self._buckets.get(slot, "")
        entry = f"\0{id}\1"
        if entry in bucket:
            return bucket.partition(entry)[2].partition("\0")[0]
        self._buckets[slot] = f"{bucket}{entry}{location}"
        return None


class ContentIds:
    """Makes ids from a hash of the content, so that they do not depend on position. Repeats get -2, -3 and so on."""

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._seen = SeenIds()
        self._repeats: Counter[str] = Counter()

    def next_for(self, content: str) -> str:
        digest = xxhash.xxh3_64_hexdigest(content.encode())[:12]
        if self._seen.add(digest, "") is None:
            return f"{self._file_name}#{digest}"
        self._repeats[digest] += 1
        return f"{self._file_name}#{digest}-{self._repeats[digest] + 1}"
