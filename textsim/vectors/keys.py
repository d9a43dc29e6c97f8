"""Keys of an index's terms. Each text field has two spaces, for morphs and for bigrams; a key is a space and a number."""

SPACE_SHIFT = 27  # every bigram's number fits below this, and every key in 31 bits
NUMBER_MASK = (1 << SPACE_SHIFT) - 1
MORPHS, BIGRAMS = range(2)
SPACES_PER_FIELD = 2
MOST_FIELDS = 8
