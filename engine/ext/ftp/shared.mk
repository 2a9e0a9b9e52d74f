# Nothing to link: it is shared so that only scripts that use it load it.
