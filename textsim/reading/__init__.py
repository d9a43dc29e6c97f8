"""Files, folders and data frames as Documents, and tables back to files."""

from textsim.reading.drafts import replacing
from textsim.reading.files import read, read_file
from textsim.reading.formats import is_table
from textsim.reading.frames import frame_documents, is_frame
from textsim.reading.listing import find_files
from textsim.reading.options import ReadOptions
from textsim.reading.paths import source_path
from textsim.reading.writing import write_table

__all__ = [
    "ReadOptions",
    "find_files",
    "frame_documents",
    "is_frame",
    "is_table",
    "read",
    "read_file",
    "replacing",
    "source_path",
    "write_table",
]
