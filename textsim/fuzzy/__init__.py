"""Find words from a typo, a half-typed syllable, initial consonants or the wrong keyboard layout."""
