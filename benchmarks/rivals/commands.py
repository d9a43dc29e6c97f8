"""textsim's commands as scripts over its peers: `python commands.py COMMAND LANGUAGE ARGUMENT...`.

Starting is most of their time, so each imports only what it needs, and nothing of the other benchmarks.
"""

import sys


def _terms(text):
    if sys.argv[2] != "korean":
        return text.lower().split()
    import mecab_ko

    return mecab_ko.Tagger("-Owakati").parse(text).split()


def _found(path, field, terms, k):
    import tantivy

    index = tantivy.Index.open(path)
    should = [(tantivy.Occur.Should, tantivy.Query.term_query(index.schema, field, term, "freq")) for term in terms]
    searcher = index.searcher()
    return searcher, [
        address for _, address in searcher.search(tantivy.Query.boolean_query(should), k, count=False).hits
    ]


def _weights(path):
    import numpy as np
    from scipy import sparse

    rows = sparse.load_npz(path)
    holders = np.bincount(rows.indices, minlength=rows.shape[1])
    rows.data = ((1 + np.log(rows.data)) * (1 + np.log((1 + rows.shape[0]) / (1 + holders)))[rows.indices]).astype("f4")
    rows.data /= np.sqrt(np.asarray(rows.multiply(rows).sum(axis=1)).ravel()).repeat(np.diff(rows.indptr))
    return rows


def search(path, query):
    searcher, addresses = _found(path, "terms", _terms(query), 10)
    return [searcher.doc(address)["text"] for address in addresses]


def similar(path, id):
    searcher, addresses = _found(path, "id", [id], 1)
    return search(path, searcher.doc(addresses[0])["text"][0].decode())


def classify(path, text):
    searcher, addresses = _found(path, "terms", _terms(text), 15)
    labels = searcher.fast_field_values("label", addresses)
    return max(labels, key=labels.count, default=None)


def info(path):
    return _found(path, "id", [], 1)[0].num_docs


def delete(path, id):
    import tantivy

    writer = tantivy.Index.open(path).writer(num_threads=1)
    writer.delete_documents_by_term("id", id)
    return writer.commit()


def suggest(path, word):
    """One scan of a file of decomposed words is over before symspellpy has loaded its index."""
    import unicodedata

    from rapidfuzz import distance, process

    with open(path, encoding="utf-8") as lines:
        words = lines.read().split("\n")
    return process.extract(unicodedata.normalize("NFD", word), words, scorer=distance.OSA.distance, score_cutoff=2)


def tokenize(text):
    return _terms(text)


def compare(first, second):
    from rapidfuzz.distance import Levenshtein

    return set(_terms(first)) & set(_terms(second)), Levenshtein.normalized_similarity(first, second)


def duplicates(path, threads):
    from sparse_dot_topn import sp_matmul_topn

    rows = _weights(path)
    return sp_matmul_topn(rows, rows.T.tocsr(), 100, 0.8, n_threads=int(threads)).nnz


def matrix(path, output):
    from scipy import sparse

    sparse.save_npz(output, _weights(path), compressed=False)


def embed(path, dimensions, output):
    import numpy as np
    from scipy.sparse.linalg import svds

    left, values, _ = svds(_weights(path), int(dimensions), tol=0.1)
    np.save(output, left * values)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[3:]))
