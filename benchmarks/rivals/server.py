"""textsim's routes over its peers: `python -m benchmarks.rivals.server FOLDER LANGUAGE COMPLETER`.

It is as quick as FastAPI gets: the work is done on the event loop, and there is no guard.
"""

import pickle
import sys
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from benchmarks.loopback import serve
from benchmarks.rivals.engine import Engine, compare, tokenisers


def _hits(found):
    return JSONResponse({"hits": [{"score": score, "snippet": text[:200]} for score, text in found]})


def _application(engine, completer):
    app = FastAPI()

    @app.get("/api/search")
    async def search(q: str, highlight: bool = False):
        return JSONResponse(engine.highlighted(q)) if highlight else _hits(engine.search(q))

    @app.get("/api/similar")
    async def similar(id: str):
        return _hits(engine.similar(id))

    @app.get("/api/complete")
    async def complete(q: str):
        return JSONResponse({"queries": completer.complete(q, 6)})

    @app.get("/api/info")
    async def info():
        return JSONResponse({"documents": engine.searcher.num_docs})

    @app.get("/api/fields")
    async def fields():
        return JSONResponse(engine.facets())

    @app.get("/api/documents")
    async def document(id: str):
        return JSONResponse({"id": id, "text": engine.get(id)})

    @app.post("/api/documents")
    async def add(request: Request):
        return JSONResponse([engine.add(**new) for new in (await request.json())["documents"]])

    @app.delete("/api/documents")
    async def delete(id: str):
        return JSONResponse(engine.delete(id))

    @app.post("/api/compare")
    async def comparison(request: Request):
        return JSONResponse(compare(engine.tokenise, **await request.json()))

    return app


if __name__ == "__main__":
    folder, language, words = sys.argv[1:]
    engine = Engine(folder, tokenisers(language == "korean")[1])
    serve(_application(engine, pickle.loads(Path(words).read_bytes())))
