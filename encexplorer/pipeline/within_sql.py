"""Whether a step can be exported to SQL, known before it is fitted."""

from encexplorer.pipeline.encoding import Encoding, settings_of

#: The encoders that compute a new level's values from its text.
_FROM_TEXT = {
    *("hashing", "signed_hashing", "minhash", "similarity", "string_svd", "multi_hot"),
    *("ngram_target", "embedding"),
}


def within_sql(encoding: Encoding) -> bool:
    """Whether every database can give every row its values. That is so for any kind of source."""
    settings = settings_of(encoding)
    reads_numbers_in_labels = encoding.name == "manual" and not settings["mapping"]
    return not (encoding.name in _FROM_TEXT or reads_numbers_in_labels or settings.get("normalize"))
