"""Okt's tags, and the flags that a word of the lexicon carries."""

# The order is Okt's: sums of these numbers break ties between parses.
WORD_TAGS = (
    *("Noun", "Verb", "Adjective", "Adverb", "Determiner", "Exclamation", "Josa"),
    *("Eomi", "PreEomi", "Conjunction", "Modifier", "VerbPrefix", "Suffix"),
)
TAGS = (
    *WORD_TAGS,
    *("Foreign", "Number", "KoreanParticle", "Alpha", "Punctuation"),
    *("URL", "Email", "ScreenName", "Hashtag", "CashTag"),
)
NOUN, VERB, ADJECTIVE, ADVERB, DETERMINER, EXCLAMATION, JOSA = range(7)
EOMI, PRE_EOMI, CONJUNCTION, MODIFIER, VERB_PREFIX, SUFFIX = range(7, 13)
FOREIGN, NUMBER, KOREAN_PARTICLE, ALPHA, PUNCTUATION = range(13, 18)
URL, EMAIL, SCREEN_NAME, HASHTAG, CASH_TAG = range(18, 23)

# Kinds of character or chunk that never become a tag. An attached run follows a noun that was cut out before it.
RUN, ATTACHED_RUN, SPACE = range(23, 26)

# A word's flags: a bit for each of its tags, then these.
ANY_WORD_TAG = (1 << len(WORD_TAGS)) - 1
NAME, NUMERAL, NUMBER_END = 1 << 13, 1 << 14, 1 << 15
WRONG_AFTER_VOWEL, WRONG_AFTER_RIEUL, WRONG_AFTER_OTHER_FINAL = 1 << 16, 1 << 17, 1 << 18
