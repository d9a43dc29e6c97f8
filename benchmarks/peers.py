"""The tokenisers and the search engine that textsim is measured against, each set up for its best speed."""

import functools
import multiprocessing

import mecab_ko
import tantivy

from benchmarks.harness import cores

CONTENT_TAGS = ("N", "V", "M", "XR", "XPN", "SL", "SH", "SN")  # in the tag set that mecab-ko and Kiwi share
_WORTH_THREADS = 500_000  # characters


@functools.cache
def konlpy_okt():
    import konlpy.tag

    from textsim.analysis.okt.export import jvm_library

    return konlpy.tag.Okt(jvmpath=jvm_library())


@functools.cache
def _tagger(options):
    return mecab_ko.Tagger(options)


def mecab_morphs(text):
    """Every morph, between spaces: mecab-ko's fastest output."""
    return _tagger("-Owakati").parse(text)


def mecab_tagged(text):
    cells = (line.rpartition("\t") for line in _tagger("").parse(text).splitlines()[:-1])
    return [(morph, features.partition(",")[0]) for morph, _, features in cells]


def mecab_content_words(text):
    lines = _tagger("").parse(text).splitlines()[:-1]
    cells = (line.rpartition("\t") for line in lines)
    return " ".join(morph for morph, _, features in cells if features.startswith(CONTENT_TAGS)).lower()


_texts = []  # forked workers inherit these, so that only results cross between processes


def _tokenise_range(job):
    tokenise, start, keep = job
    tokens = [tokenise(text) for text in _texts[start : start + 1000]]
    return tokens if keep else []


def on_all_cores(tokenise, texts, keep=True):
    """mecab-ko holds the GIL, so it gets a process for each core."""
    tokenise("준비")
    _texts[:] = texts
    with multiprocessing.get_context("fork").Pool(cores()) as pool:
        for tokens in pool.imap(_tokenise_range, [(tokenise, start, keep) for start in range(0, len(texts), 1000)]):
            yield from tokens
    _texts.clear()


def bm25s_index(terms, **settings):
    import bm25s  # here, so that the peers' server starts without numba

    engine = bm25s.BM25(backend="numba", **settings)
    engine.index(terms, show_progress=False)
    return engine


def tantivy_index(folder, texts, tokenise, labels=None):
    """`tokenise` is a function to run on all cores, or else the terms themselves."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_bytes_field("text", stored=True, indexed=False)
    if labels:
        builder.add_integer_field("label", indexed=True, fast=True)
    folder.mkdir()
    index = tantivy.Index(builder.build(), path=str(folder))
    is_small = sum(map(len, texts)) < _WORTH_THREADS
    writer = index.writer(num_threads=1) if is_small else index.writer(heap_size=512_000_000, num_threads=cores())
    for number, terms in enumerate(on_all_cores(tokenise, texts) if callable(tokenise) else tokenise):
        document = tantivy_document(str(number), terms, texts[number])
        if labels:
            document.add_integer("label", labels[number])
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def tantivy_document(id, terms, text):
    document = tantivy.Document()
    document.add_text("id", id)
    document.add_text("terms", terms)
    document.add_bytes("text", text.encode())
    return document


def tantivy_query(schema, terms):
    should = [(tantivy.Occur.Should, tantivy.Query.term_query(schema, "terms", term, "freq")) for term in terms.split()]
    return tantivy.Query.boolean_query(should)


def tantivy_search(searcher, schema, terms, k=10):
    hits = searcher.search(tantivy_query(schema, terms), k, count=False).hits
    return [(score, searcher.doc(address)["text"][0].decode()) for score, address in hits]
