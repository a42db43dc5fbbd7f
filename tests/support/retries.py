"""The warning by which a test reports that it has repeated a step."""


class RetryWarning(UserWarning):
    """A step failed for the reason in the message, which is outside the product, and is repeated.

    pytest prints each one, with the name of its test, in the summary of the run.
    """
