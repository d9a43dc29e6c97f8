"""The tokenisers and the search engine that textsim is measured against, each set up for its best speed."""

import functools
import multiprocessing
import re
import shutil
from pathlib import Path

import mecab_ko
import tantivy

from benchmarks.harness import cores, timed

CONTENT_TAGS = ("N", "V", "M", "XR", "XPN", "SL", "SH", "SN")  # in the tag set that mecab-ko and Kiwi share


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


def mecab_seconds(corpus):
    """The time that mecab-ko needs only to tokenise a Corpus."""
    return timed(lambda: list(on_all_cores(mecab_morphs, corpus.texts, keep=False)))[0]


def tantivy_index(folder, texts, tokenise, labels=None):
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_bytes_field("text", stored=True, indexed=False)
    if labels:
        builder.add_integer_field("label", indexed=True, fast=True)
    folder.mkdir()
    index = tantivy.Index(builder.build(), path=str(folder))
    writer = index.writer(heap_size=512_000_000, num_threads=cores())
    for number, terms in enumerate(on_all_cores(tokenise, texts)):
        document = _document(str(number), terms, texts[number])
        if labels:
            document.add_integer("label", labels[number])
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def _document(id, terms, text):
    document = tantivy.Document()
    document.add_text("id", id)
    document.add_text("terms", terms)
    document.add_bytes("text", text.encode())
    return document


def engine_folder(corpus):
    """tantivy's index of a Corpus, over content words: they make its searches quicker than all morphs do."""
    kept = corpus.data.cache and corpus.data.cache / f"tantivy-{corpus.name}-{len(corpus.texts)}"
    if kept and kept.exists():
        return kept
    tantivy_index(folder := corpus.new_path(), corpus.texts, mecab_content_words, corpus.labels)
    return Path(shutil.move(folder, kept)) if kept else folder


class Engine:
    """A saved tantivy index behind mecab-ko. It takes raw text and returns stored text, as textsim does."""

    def __init__(self, folder):
        self._index, self._writer = tantivy.Index.open(str(folder)), None
        self._schema, self._searcher = self._index.schema, self._index.searcher()

    def search(self, text, k=10):
        return self._hits(self._any_of(mecab_content_words(text)), k)

    def filtered(self, text, label):
        wanted = tantivy.Query.const_score_query(tantivy.Query.term_query(self._schema, "label", label), 0)
        return self._hits(self._any_of(mecab_content_words(text)).and_must_match(wanted))

    def with_first_word(self, text):
        query = self._any_of(mecab_content_words(text))
        for term in mecab_content_words(text.partition(" ")[0]).split():
            query = query.and_must_match(self._term(term))
        return self._hits(query)

    def highlighted(self, text):
        """tantivy's own snippets need its own tokeniser, so the terms are looked for as they stand."""
        terms = mecab_content_words(text)
        pattern = re.compile("|".join(map(re.escape, terms.split())))
        return [[match.span() for match in pattern.finditer(found)] for _, found in self._hits(self._any_of(terms))]

    def with_total(self, text):
        found = self._searcher.search(self._any_of(mecab_content_words(text)), 10, count=True)
        return self._texts(found.hits), found.count

    def with_facet(self, text):
        """The binding collects hits and aggregations in separate calls."""
        query = self._any_of(mecab_content_words(text))
        return self._hits(query), self._searcher.aggregate(query, {"label": {"terms": {"field": "label"}}})

    def sorted_by_label(self, text):
        """With every word. It leaves ties as they come, where textsim orders them by score."""
        terms = [(tantivy.Occur.Must, self._term(term)) for term in mecab_content_words(text).split()]
        query = tantivy.Query.boolean_query(terms)
        return self._texts(self._searcher.search(query, 10, count=False, order_by_field="label").hits)

    def facets(self):
        return self._searcher.aggregate(tantivy.Query.all_query(), {"label": {"terms": {"field": "label"}}})

    def add(self, id, text):
        self._writing().add_document(_document(id, mecab_content_words(text), text))
        self._writer.commit()

    def delete(self, id):
        self._writing().delete_documents_by_term("id", id)
        self._writer.commit()

    def reload(self):
        self._index.reload()
        self._searcher = self._index.searcher()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """So that no merge runs on into another job's time."""
        if self._writer:
            self._writer.wait_merging_threads()

    def _writing(self):
        self._writer = self._writer or self._index.writer(num_threads=1)
        return self._writer

    def _term(self, term):
        return tantivy.Query.term_query(self._schema, "terms", term, "freq")

    def _any_of(self, terms):
        return tantivy.Query.boolean_query([(tantivy.Occur.Should, self._term(term)) for term in terms.split()])

    def _hits(self, query, k=10):
        return self._texts(self._searcher.search(query, k, count=False).hits)

    def _texts(self, hits):
        return [(score, self._searcher.doc(address)["text"][0].decode()) for score, address in hits]
