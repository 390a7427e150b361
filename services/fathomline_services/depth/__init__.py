"""The depth of a tonal source, from its track."""
