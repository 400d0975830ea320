"""The stated limits on one sample and one policy."""

MAX_ITEM_CHARS = 1_000_000
MAX_RULES = 500
MAX_KEYWORDS = 100_000
MAX_DEPTH = 64
MAX_POLICY_BYTES = 16 * 2**20
MAX_PARTS = 100_000
#: Past this many, a decision counts violations instead of listing them.
MAX_LISTED_VIOLATIONS = 1000
#: Past this many in one sample, a pattern that matches takes its whole text as one violation.
MAX_COUNTED_VIOLATIONS = 1_000_000
MAX_PATH_CHARS = 500
