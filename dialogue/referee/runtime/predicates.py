"""How the generated code learns that a host predicate gave no answer."""


class NotSupplied(Exception):
    """A guard asked a host predicate that the setting was allowed to go without."""


class HostFailed(Exception):
    """A host predicate raised an exception, or answered with something other than True or False."""
