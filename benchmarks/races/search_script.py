"""`textsim search` as a script over its peers: `python search_script.py FOLDER QUERY`.

Starting is most of its time, so it imports nothing of the other benchmarks.
"""

import sys

import mecab_ko
import tantivy

if __name__ == "__main__":
    index, terms = tantivy.Index.open(sys.argv[1]), mecab_ko.Tagger("-Owakati").parse(sys.argv[2]).split()
    should = [(tantivy.Occur.Should, tantivy.Query.term_query(index.schema, "terms", term, "freq")) for term in terms]
    searcher = index.searcher()
    for score, address in searcher.search(tantivy.Query.boolean_query(should), 10, count=False).hits:
        print(score, searcher.doc(address)["text"][0].decode())
