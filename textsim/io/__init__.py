"""Read files, folders and data frames as Documents, and write tables back to files."""

from textsim.io.discover import find_files
from textsim.io.drafts import replacing
from textsim.io.files import read, read_file
from textsim.io.formats import is_table
from textsim.io.frames import frame_documents, is_frame
from textsim.io.options import ReadOptions
from textsim.io.paths import source_path
from textsim.io.write import write_table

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
