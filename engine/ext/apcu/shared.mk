# Nothing to link: it is shared so that only servers and scripts that use it map its memory.
