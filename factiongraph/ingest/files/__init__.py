"""The containers that exports come in: compression, archives, delimited text, JSON, XML and workbooks."""
