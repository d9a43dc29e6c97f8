"""Ids for the parts of one file."""

from collections import Counter

import xxhash


class SeenIds:
    """Where each id was first seen. Packed into a few long strings, as a dict takes 600 MB for 5 million rows."""

    def __init__(self) -> None:
        self._buckets: dict[int, str] = {}

    def add(self, id: str, location: str) -> str | None:
        """Return the earlier location of the id, if there is one."""
        slot = hash(id) & 0xFFFF
        bucket = self._buckets.get(slot, "")
        entry = f"\0{id}\1"
        if entry in bucket:
            return bucket.partition(entry)[2].partition("\0")[0]
        self._buckets[slot] = f"{bucket}{entry}{location}"
        return None


class ContentIds:
    """Ids that do not depend on position. Identical parts are numbered in order."""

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
