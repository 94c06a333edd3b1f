"""The limit on the length of a hand-made feature's vector."""

from scenecli.errors import UsageError

LONGEST_VECTOR = 500_000


def check_length(length: int, causes: str) -> None:
    """Refuse vectors too long for a training set of them to fit in memory. `causes` names the settings to lower."""
    if length > LONGEST_VECTOR:
        raise UsageError(
            f"These settings make {length:,} values per photo, and the limit is {LONGEST_VECTOR:,}. Lower {causes}."
        )
