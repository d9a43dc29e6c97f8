"""Answer a JSON list of [method, text, options] with konlpy's Okt. A child process: a JVM does not survive a fork."""

import json
import sys
from pathlib import Path

import konlpy.tag

from textsim.analysis.okt.export import jvm_library

if __name__ == "__main__":
    okt, path = konlpy.tag.Okt(jvmpath=jvm_library()), Path(sys.argv[1])
    calls = json.loads(path.read_text())
    path.write_text(json.dumps([getattr(okt, method)(text, **options) for method, text, options in calls], default=str))
