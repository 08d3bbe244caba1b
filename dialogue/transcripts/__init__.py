"""Records to moves: the usual names of fields, the options for other people's logs, times and threads."""
