"""A term's key is a space and a number. Each text field has two spaces: one for morphs and one for bigrams."""

SPACE_SHIFT = 27  # every bigram's number fits below this, and every key in 31 bits
NUMBER_MASK = (1 << SPACE_SHIFT) - 1
MORPHS, BIGRAMS = range(2)
SPACES_PER_FIELD = 2
MOST_FIELDS = 8
